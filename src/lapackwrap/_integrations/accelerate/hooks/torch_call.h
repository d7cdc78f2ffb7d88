/* One call of a PyTorch operator: its tensors, its results and the work on them.
 *
 * Once the verdict is against a call, these functions do nothing, so an operator need not check. */
#pragma once

#include "choice.h"
#include "torch_library.h"

#define MAX_ARGUMENTS 5
#define MAX_RESULTS 4
#define MAX_VIEWS 4

typedef struct view {
    lw_array array;
    int rank; /* the number of axes behind the batch */
} view;

typedef struct batch {
    int ndim;
    int64_t shape[LW_MAX_DIMS];
} batch;

typedef struct call {
    const char *kinds; /* a letter for each argument: Tensor, bool, str, or ? for an optional str */
    stable_value arguments[MAX_ARGUMENTS];
    tensor *results[MAX_RESULTS];
    int result_count;
    lw_device device;
    const reach *reach; /* null to take every size */
    gpu_reach gpu_reach;
    verdict verdict;

    view inputs[3]; /* the tensors, as matrices */
    batch batch;    /* of the next results and the next work */
    int64_t rows, cols;
    void *stream;
} call;

typedef enum order { BY_ROWS, BY_COLUMNS } order;

/* `o` holds a part of the batch of each view. */
typedef int step(lw_context *context, const lw_array *o, const lw_array *info, uint32_t flags);

static inline int64_t rows_of(const view *a) { return a->array.shape[a->array.ndim - 2]; }
static inline int64_t cols_of(const view *a) { return a->array.shape[a->array.ndim - 1]; }

void describe_inputs(call *c);
/* Ends the hold on the arguments and on any results. */
void release_call(call *c);
void drop_results(call *c);

bool has_text(const call *c, int argument, const char *text);
view transposed(view a);
view columns(view vectors);
batch batch_of(const view *a);

/* Decides on the call, and broadcasts the inputs' batches. The core refuses most of what PyTorch
 * does, and `is_suited` rules out the rest. `entries` counts if a result is larger than the inputs.
 */
bool admit(call *c, bool is_suited, const view *matrix, int64_t entries);

/* These add the next result, in the type of the first input unless they are given one. */
view add_matrices(call *c, int64_t rows, int64_t cols, order layout);
view add_vectors(call *c, int32_t dtype, int64_t length, order layout);
view add_scalars(call *c, int32_t dtype);
void add_placeholder(call *c);

#define VIEWS(...) ((const view *[MAX_VIEWS]){__VA_ARGS__})

/* `decompose` gives the call up if a matrix fails, for which it waits on a GPU; `apply` does not
 * wait. `cost` is the time of a step over that of a product. `info` may be null. */
void decompose(call *c, step *work, int cost, uint32_t flags, const view **views, const view *info);
void apply(call *c, step *work, uint32_t flags, const view **views);
