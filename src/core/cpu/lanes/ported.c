/* Runs the kernels of fixed size, which reach into the caller's memory where they can. */
#include <string.h>

#include "job.h"

static bool is_transposed_port(const lw_view *view) {
    return view->is_result && view->slot == LW_SLOT_V;
}

static lw_port slot_port(const lane_job *job, const lw_tile *tile, int slot, bool is_flipped) {
    int64_t element = job->cell_bytes << (lw_is_complex(tile->problem->dtype) && slot < LW_SLOT_D);
    int64_t row = element * lw_row_step(&job->layout, slot);
    return (lw_port){.data = (char *)tile->cells + job->layout.offsets[slot] * job->cell_bytes,
                     .group_stride = job->layout.cells * job->cell_bytes,
                     .row_stride = is_flipped ? element : row,
                     .col_stride = is_flipped ? row : element};
}

static bool open_port(const lane_job *job, const lw_view *view, span items, lw_port *port) {
    const lw_problem *problem = job->job.problem;
    int lanes = job->kernels->lanes, inner = problem->batch_rank - 1;
    int64_t length = problem->batch_shape[inner], itemsize = lw_itemsize(view->dtype);
    bool is_regular =
        !(items.count & (lanes - 1)) && (!inner || items.first % length + items.count <= length);
    if (!is_regular || view->rows == 0 || view->cols == 0 || view->conjugated ||
        lw_takes_subset(problem, view) || lw_is_mirrored(problem, view) ||
        (lw_is_converted(problem, view) && view->slot != LW_SLOT_PIV))
        return false;

    bool is_flipped = is_transposed_port(view);
    *port = (lw_port){.data = lw_item_data(problem, view, items.first),
                      .group_stride = view->batch_strides[inner] * lanes,
                      .lane_stride = view->batch_strides[inner],
                      .row_stride = is_flipped ? view->col_stride : view->row_stride,
                      .col_stride = is_flipped ? view->row_stride : view->col_stride};
    if (view->slot == LW_SLOT_PIV) {
        port->bias = view->bias;
        return port->is_dense = true;
    }
    /* Right-hand sides are taken a column at a time, except in a square product. */
    bool is_whole = !lw_slot_is_panel(view->slot) || view->cols == 1 ||
                    (lw_is_general_product(problem) && view->cols == view->rows);
    bool is_by_rows = (view->cols == 1 || port->col_stride == itemsize) &&
                      (view->rows == 1 || port->row_stride == view->cols * itemsize);
    bool may_be_by_columns = lw_has_trait(problem, LW_MULTIPLIES) && view->slot <= LW_SLOT_B &&
                             view->rows == view->cols && is_whole && lanes > 1;
    port->is_by_columns = may_be_by_columns && port->row_stride == itemsize &&
                          port->col_stride == view->rows * itemsize;
    port->is_dense = (is_whole && is_by_rows) || port->is_by_columns;
    return port->is_dense || lanes == 1 ||
           (port->lane_stride == itemsize && !lw_is_complex(view->dtype));
}

/* Where nothing failed. Unpacking the codes would add half to the time of the smallest matrices. */
static bool clear_info(const lw_problem *problem, const lw_view *view, span items) {
    bool is_dense = problem->batch_rank == 1 && view->batch_strides[0] == sizeof(int32_t);
    if (view->slot != LW_SLOT_INFO || !is_dense) return false;
    memset(lw_item_data(problem, view, items.first), 0, (size_t)items.count * sizeof(int32_t));
    return true;
}

bool lw_run_fixed(const lane_job *job, lw_tile *tile, span items) {
    const lw_problem *problem = tile->problem;
    lw_ports ports;
    bool is_open[LW_MAX_OPERANDS];
    ports.results[LW_SLOT_INFO] = slot_port(job, tile, LW_SLOT_INFO, false);
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        lw_port *port = &(view->is_result ? ports.results : ports.inputs)[view->slot];
        if ((is_open[v] = open_port(job, view, items, port))) continue;
        *port = slot_port(job, tile, view->slot, is_transposed_port(view));
        if (!view->is_result) lw_move_operand(job, tile, items, view);
    }
    bool has_failed = job->fixed(problem, &ports, 0, tile->groups);
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        if (!view->is_result || is_open[v]) continue;
        if (has_failed || !clear_info(problem, view, items))
            lw_move_operand(job, tile, items, view);
    }
    return has_failed;
}

/* Whether a slot is there for vectors that are not wanted. Of those that are given, one is taken.
 */
static bool lacks_vectors(const lw_problem *problem, lw_slot slot) {
    char cols = lw_primitives[problem->primitive].slots[slot][1];
    return (cols == 'k' || cols == 'v') && !lw_result(problem, slot) &&
           !lw_has_trait(problem, LW_IS_STEP) &&
           !(lw_input(problem, slot) && problem->sizes.k == 1);
}

lw_ported_kernel *lw_choose_fixed(const lane_job *job, const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    /* The very smallest are factored again sooner than their shared factors are loaded. */
    bool reuses_factors = job->shared_run > 1 && sizes.n > 4;
    if (sizes.m != sizes.n || sizes.nrhs > MIN_PANEL_COLS || lacks_vectors(problem, LW_SLOT_U) ||
        lacks_vectors(problem, LW_SLOT_V) || reuses_factors)
        return NULL;
    return lw_find_fixed(job->kernels, problem->primitive, sizes.n);
}
