#include "gate.h"

#include <pthread.h>

#include "headroom.h"
#include "library.h"

typedef struct waiter {
    struct waiter *next;
    int seats;
    bool is_admitted;
    pthread_cond_t admitted;
} waiter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static waiter *first, *last;
static int seats_taken;
static int most_threads = 1;   /* after a fork OpenBLAS restarts all the workers it ever had */
static int threads_to_restore; /* the count that a program sharing the library had set, or 0 */
static lw_cpus workers_cpus;   /* empty unless every worker is known to have these */

/* The next four run with the lock held. */
static void take_seats(int seats) {
    if (!first && seats_taken + seats <= OB_SEATS) {
        seats_taken += seats;
        return;
    }
    waiter self = {.seats = seats, .admitted = PTHREAD_COND_INITIALIZER};
    *(first ? &last->next : &first) = &self;
    last = &self;
    while (!self.is_admitted)
        pthread_cond_wait(&self.admitted, &lock);
    pthread_cond_destroy(&self.admitted);
}

static void return_seats(int seats) {
    seats_taken -= seats;
    if (seats_taken == 0 && threads_to_restore) {
        ob_set_threads(threads_to_restore);
        threads_to_restore = 0;
    }
    for (; first && seats_taken + first->seats <= OB_SEATS; first = first->next) {
        seats_taken += first->seats;
        first->is_admitted = true;
        pthread_cond_signal(&first->admitted);
    }
}

static void set_threads(int threads) {
    int current = ob_get_threads();
    if (current == threads) return;
    if (!threads_to_restore) threads_to_restore = current;
    ob_set_threads(threads);
}

/* A worker inherits the CPUs of the thread that starts it, which may be fewer than this one's. */
static void lend_cpus_to_workers(void) {
    lw_cpus own;
    if (!lw_get_cpus(&own) || lw_same_cpus(&own, &workers_cpus)) return;
    set_threads(most_threads);
    ob_move_workers(&own);
    workers_cpus = own;
}

/* Returns how many threads besides one may now want a buffer. */
static int enter(int seats, int threads) {
    pthread_mutex_lock(&lock);
    take_seats(seats);
    int others = seats == 1 ? seats_taken - 1 : 0;
    if (threads > 1) {
        int workers = (int)lw_max(most_threads, threads) - 1;
        if (ob_has_room_for_threads(workers))
            most_threads = workers + 1;
        else
            threads = 1;
    }
    if (threads > 1) lend_cpus_to_workers();
    set_threads(threads);
    pthread_mutex_unlock(&lock);
    return others;
}

int ob_enter(int threads) {
    if (threads == 1) {
        int others = enter(1, 1);
        if (others == 0 || ob_has_room_for_threads(others)) return 1;
        ob_leave(1); /* and wait to be alone, with the buffer mapped at load */
    }
    enter(OB_SEATS, threads);
    return OB_SEATS;
}

void ob_leave(int seats) {
    pthread_mutex_lock(&lock);
    return_seats(seats);
    pthread_mutex_unlock(&lock);
}

void ob_close_gate(void) {
    pthread_mutex_lock(&lock);
    take_seats(OB_SEATS);
    pthread_mutex_unlock(&lock);
}

void ob_open_gate(void) { ob_leave(OB_SEATS); }

/* The handlers are registered twice: at start, so that a fork waits for the loader, and after
 * loading, so that it waits before OpenBLAS's own handler stops the workers. */
static _Thread_local int fork_depth;

static void before_fork(void) {
    if (fork_depth++ == 0) ob_close_gate();
    workers_cpus = (lw_cpus){0}; /* the workers end, in the parent too */
}

static void after_fork_in_parent(void) {
    if (--fork_depth == 0) ob_open_gate();
}

static void after_fork_in_child(void) {
    fork_depth = 0;
    pthread_mutex_init(&lock, NULL);
    first = NULL;
    seats_taken = 0;
}

__attribute__((constructor)) void ob_guard_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
