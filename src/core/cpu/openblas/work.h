/* One thread's state, and the steps that adapters share. */
#pragma once

#include "cpu/openblas/blocks/arithmetic.h"
#include "cpu/openblas/blocks/blas.h"
#include "cpu/openblas/blocks/scaling.h"
#include "cpu/openblas/blocks/wide.h"

/* In place of an info: the driver is to start this matrix again, in double precision or in the
 * kernels, which are slower but take anything. */
enum { OB_NEEDS_DOUBLE = INT32_MIN + 1, OB_NEEDS_KERNEL = INT32_MIN + 8 };

/* See refinement.h. */
typedef struct ob_refinement {
    ob_block strip, x, sizes, residual, terms;
    double tolerance;
} ob_refinement;

typedef struct ob_work {
    const lw_problem *problem;
    const ob_arithmetic *arithmetic;
    int dtype, real_dtype;
    bool is_complex;
    int64_t m, n, k, p; /* as in lw_sizes, and min(m, n) */
    int64_t run;        /* consecutive matrices that share their factors */
    int64_t panel_cols;

    /* Results are stored from the top left corners of the slots of their names; an adapter may put
     * the other slots to any use. A slot with a home lies in that operand, and not in scratch. */
    union {
        ob_block slots[LW_SLOT_PIV];
        struct {
            ob_block a, b, c, u, v, tau, spare, d, e, spare_reals;
        };
    };
    const lw_view *homes[LW_SLOT_PIV];
    ob_int *pivots;

    /* LAPACK's work, rwork and iwork. */
    void *space, *real_space;
    ob_int *integer_space;
    int64_t space_length, real_space_length, integer_space_length;

    struct {
        ob_block v, t, projection, update;
    } reflectors;
    ob_refinement refinement;
    ob_wide *wide_column;
    int *column_shifts;
    void *review_space; /* see ob_find_lost_pivot */
    void *balancing;    /* gebal's scales and exchanges */

    int64_t item;
    int64_t factored_run; /* whose factors the slots hold, or -1 */
    int factor_info;
    int shift;              /* the matrix was multiplied by 2^shift */
    bool has_extreme_pivot; /* so solve slowly */
    double smallest_pivot;
    bool is_balanced;      /* its rows were multiplied by the numbers in E, as those of B will be */
    bool has_swapped_rows; /* before a QR factorization, by the pivots */
} ob_work;

_Static_assert(offsetof(ob_work, spare_reals) == offsetof(ob_work, slots[LW_SLOT_REALS]),
               "the named slots follow lw_slot");

/* Whether each factorization meets exactly one panel, so that a routine may do both at once. */
static inline bool ob_is_single_use(const ob_work *work) {
    int64_t nrhs = work->problem->sizes.nrhs;
    return work->run == 1 && nrhs > 0 && nrhs <= work->panel_cols;
}

static inline bool ob_has_option(const ob_work *work, uint32_t option) {
    return work->problem->options & option;
}

/* The part of slot D or U that a result takes. */
static inline ob_block ob_wanted(const ob_work *work, ob_block slot) {
    if (!ob_has_option(work, LW_OPTION_SUBSET) || slot.cols == 0) return slot;
    int64_t first = lw_first_wanted(work->problem),
            count = lw_result(work->problem, LW_SLOT_D)->rows;
    return slot.cols == 1 ? ob_part(slot, first, 0, count, 1) : ob_columns(slot, first, count);
}

/* ---- Carving ---- */

typedef enum ob_order { OB_BY_COLUMNS = 1, OB_BY_ROWS = 2, OB_EITHER_WAY = 3 } ob_order;

/* Places a slot in its result if that has the shape and the order, or else in scratch. */
void ob_place_in_result(ob_work *work, lw_arena *arena, lw_slot slot, int64_t rows, int64_t cols,
                        ob_order order);

/* Places a slot that is only read in its input if BLAS can use that, or else in scratch. */
void ob_place_in_input(ob_work *work, lw_arena *arena, lw_slot slot);

/* Room for ob_solve_triangle with a triangle of order n. */
void ob_take_solver(ob_work *work, lw_arena *arena);

/* On the counting pass, raises the three lengths to what `call` asks for in a workspace query. */
void ob_query_space(ob_work *work, lw_arena *arena, int (*call)(ob_work *work));
static inline void ob_require(int64_t *length, int64_t least) { *length = lw_max(*length, least); }
void ob_take_space(ob_work *work, lw_arena *arena);

#define OB_SPACE(work) (work)->space, OB_INT((work)->space_length)
#define OB_REAL_SPACE(work) OB_IF((work)->is_complex, (work)->real_space)

/* ---- Loading and solving ---- */

static inline ob_block ob_input(const ob_work *work, lw_slot slot) {
    return ob_item(work->problem, lw_input(work->problem, slot), work->item);
}

/* Fills `to` with the columns of an input from `first` on. */
void ob_load_columns(const ob_work *work, lw_slot slot, ob_block to, int64_t first);

static inline void ob_load(ob_work *work, lw_slot slot) {
    ob_load_columns(work, slot, work->slots[slot], 0);
}

/* Loads the lower triangle and the real part of the diagonal, with zeros elsewhere. */
void ob_load_hermitian(ob_work *work, lw_slot slot);

/* Returns 0 or LW_BAD_INDEX. */
int ob_load_pivots(ob_work *work);

/* Scales `a` into the range and sets work->shift. Returns 0 or LW_NONFINITE. */
int ob_screen_into(ob_work *work, ob_block a, ob_range range);

static inline int ob_screen(ob_work *work, ob_block a) {
    return ob_screen_into(work, a, ob_wide_range(work->dtype));
}

static inline int ob_load_and_screen(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    return ob_screen(work, work->a);
}

/* For an adapter that leaves scaling to the kernels: 0, LW_NONFINITE or OB_NEEDS_KERNEL. */
static inline int ob_demand_ordinary(ob_block a) {
    int shift = ob_find_shift(a, ob_wide_range(a.dtype));
    return shift == OB_NOT_FINITE ? LW_NONFINITE : shift ? OB_NEEDS_KERNEL : 0;
}

/* Prepares to solve with a triangle of `a`. Returns the place of the first zero pivot, or 0. */
int ob_check_diagonal(ob_work *work);

void ob_solve_triangle(const ob_work *work, ob_triangle t, ob_block b);
