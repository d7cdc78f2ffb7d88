/* The spectra of graded matrices, computed on the host. */
#include <stdlib.h>

#include "base/error.h"
#include "spectral.h"

static size_t bytes_of(const lw_array *array) {
    return (size_t)(array->shape[0] * array->strides[0]);
}

/* Host memory in the layout of workspace, as matrices or as their first columns. */
static lw_array take_image(lw_chunk *chunk, lw_stack a, int64_t count, int ndim) {
    lw_array image = {.dtype = a.dtype,
                      .ndim = ndim,
                      .shape = {count, a.rows, a.cols},
                      .strides = {a.batch_strides[0], a.row_stride, a.col_stride}};
    if (!(image.data = malloc(bytes_of(&image))))
        lw_note(chunk, lw_fail(LW_ERROR_MEMORY, chunk->call->name, "no memory on the host"));
    return image;
}

static int decompose(const lw_chunk *chunk, bool is_hermitian, const lw_array *a, const lw_array *u,
                     const lw_array *s, lw_array v, const lw_array *info) {
    lw_context host = lw_host_context(chunk);
    if (is_hermitian) return lw_syevd(&host, a, s, u, info, 0);
    lw_array vh = v;
    vh.strides[1] = v.strides[2], vh.strides[2] = v.strides[1];
    vh.flags = LW_ARRAY_CONJUGATED;
    return lw_gesdd(&host, a, u, s, &vh, info, u->shape[2] < u->shape[1] ? LW_REDUCED : 0);
}

void lw_redo_on_host(lw_chunk *chunk, lw_stack original, lw_spectrum result, int64_t count) {
    enum { A, INFO, S, U, V, OPERANDS };
    bool is_hermitian = lw_is_eigenproblem(result);
    lw_stack stacks[OPERANDS] = {original, lw_stack_of_integers(result.reported), result.s,
                                 result.u, result.v};
    lw_array images[OPERANDS] = {{0}};
    int used = is_hermitian ? V : OPERANDS;
    for (int i = A; i < used; i++)
        images[i] = take_image(chunk, stacks[i], count, i == INFO ? 1 : i == S ? 2 : 3);

    lw_copy_and_wait(chunk, images[A].data, lw_address(original, 0), bytes_of(&images[A]));
    if (!chunk->error) {
        int status = decompose(chunk, is_hermitian, &images[A], &images[U], &images[S], images[V],
                               &images[INFO]);
        lw_note(chunk, (int)lw_min(status, 0));
    }
    for (int i = INFO; i < used; i++)
        lw_copy_and_wait(chunk, lw_address(stacks[i], 0), images[i].data, bytes_of(&images[i]));
    for (int i = A; i < used; i++)
        free(images[i].data);
}
