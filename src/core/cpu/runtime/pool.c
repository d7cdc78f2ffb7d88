#include "pool.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "base/call_stack.h"
#include "cpus.h"

/* Waking a thread takes about this long, so waiting as long before sleeping at most doubles the
 * waste, and back-to-back calls find the workers awake. */
#define SPIN_NANOSECONDS 50000

static struct pool {
    atomic_bool is_busy;
    int workers;

    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    void (*task)(void *, int);
    void *argument;
    fenv_t environment;
    lw_cpus cpus; /* the caller's; empty if the machine has too many to list */
    int next_thread;
    atomic_int vacancies, active;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .work_posted = PTHREAD_COND_INITIALIZER,
          .work_done = PTHREAD_COND_INITIALIZER};

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void spin_until(const atomic_int *counter, bool is_zero) {
    long long deadline = now() + SPIN_NANOSECONDS;
    while ((*counter == 0) != is_zero && now() < deadline)
        continue;
}

static void *work(void *unused) {
    lw_cpus cpus = {0};
    for (;;) {
        spin_until(&pool.vacancies, false);
        pthread_mutex_lock(&pool.lock);
        while (pool.vacancies == 0)
            pthread_cond_wait(&pool.work_posted, &pool.lock);
        pool.vacancies--;
        pool.active++;
        int thread = pool.next_thread++;
        pthread_mutex_unlock(&pool.lock);

        /* The thread that hired this one may have had other CPUs. */
        if (!lw_same_cpus(&cpus, &pool.cpus)) {
            cpus = pool.cpus;
            lw_set_cpus(&cpus);
        }
        /* A result must not depend on which thread computed it. */
        fesetenv(&pool.environment);
        pool.task(pool.argument, thread);

        pthread_mutex_lock(&pool.lock);
        if (--pool.active == 0) pthread_cond_signal(&pool.work_done);
        pthread_mutex_unlock(&pool.lock);
    }
    return unused;
}

/* A child of fork has none of the workers, and no call is under way in it. */
static void forget_workers(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.work_posted, NULL);
    pthread_cond_init(&pool.work_done, NULL);
    pool.workers = pool.vacancies = pool.active = 0;
    pool.is_busy = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

/* Falling short only costs speed. */
static void hire_workers(int wanted) {
    if (pool.workers >= wanted) return;
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LW_WHOLE_STACK);
    for (pthread_t thread; pool.workers < wanted; pool.workers++) {
        if (pthread_create(&thread, &attributes, work, NULL) != 0) break;
#ifdef __linux__
        pthread_setname_np(thread, "lapackwrap");
#endif
        pthread_detach(thread);
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

void lw_pool_run(int threads, void (*task)(void *, int), void *argument) {
    if (threads < 2 || atomic_exchange(&pool.is_busy, true)) {
        task(argument, 0);
        return;
    }
    hire_workers(threads - 1);
    lw_get_cpus(&pool.cpus);
    pthread_mutex_lock(&pool.lock);
    pool.task = task;
    pool.argument = argument;
    fegetenv(&pool.environment);
    pool.next_thread = 1;
    pool.vacancies = threads - 1;
    pthread_mutex_unlock(&pool.lock);
    if (threads > pool.workers)
        pthread_cond_broadcast(&pool.work_posted);
    else
        for (int i = 1; i < threads; i++)
            pthread_cond_signal(&pool.work_posted);

    task(argument, 0);

    pthread_mutex_lock(&pool.lock);
    pool.vacancies = 0;
    pthread_mutex_unlock(&pool.lock);
    spin_until(&pool.active, true);
    pthread_mutex_lock(&pool.lock);
    while (pool.active > 0)
        pthread_cond_wait(&pool.work_done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pool.is_busy = false;
}
