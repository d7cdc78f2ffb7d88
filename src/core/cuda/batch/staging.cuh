/* Moves a group of matrices between the caller's arrays and a block's slots. All threads of the
 * block take part, whatever their teams. */
#pragma once

#include "design.cuh"

namespace lw {

/* The part of the batch that a block has in its slots. */
struct window {
    int64_t outer; /* the position along the other batch axes, flattened */
    int64_t first; /* along the grouped axis */
    int count;     /* of matrices */
    int64_t panel;
};

template <int index> LW_DEVICE lw_batch_operand describe(const lw_batch_arguments &batch) {
    if (!design.is_dense) return batch.operands[index];
    constexpr lw_slot_region region = design.layout.regions[design.roles[index].slot];
    constexpr int dtype = design.roles[index].dtype;
    int64_t size = lw_itemsize(dtype), row = region.cols * size;
    return {batch.operands[index].data, region.rows, region.cols, row, size, region.rows * row};
}

LW_DEVICE int64_t outer_offset(const lw_batch_arguments &batch, const lw_batch_operand &operand,
                               either<is_global, uint64_t, unsigned> position) {
    int64_t offset = 0;
#pragma unroll 1
    for (int axis = 0; !design.is_dense && axis < (int)batch.outer_rank; axis++) {
        decltype(position) length = batch.outer_shape[axis];
        offset += (int64_t)(position % length) * operand.outer_strides[axis];
        position /= length;
    }
    return offset;
}

template <int index>
LW_DEVICE char *start_of_group(const lw_batch_arguments &batch, const lw_batch_operand &operand,
                               window at) {
    return operand.data + outer_offset(batch, batch.operands[index], at.outer) +
           at.first * operand.matrix_stride;
}

/* Calls move(address in the array, address in the slot) for each element. A thread works out a
 * position in the matrix once, and visits it in several matrices. */
template <int index, class Move>
LW_DEVICE void for_each_element(const lw_batch_arguments &batch, block_memory memory, window at,
                                Move move) {
    using count = either<design.has_long_indices != 0, uint64_t, unsigned>;
    constexpr int slot = design.roles[index].slot, triangle = design.roles[index].triangle;
    const lw_batch_operand operand = describe<index>(batch);
    slot_memory<slot> region = memory.of<slot>(0);
    count rows = region.rows, cols = region.cols, size = rows * cols;
    count threads = is_global ? blockDim.x : design.threads;
    if (size == 0) return;
    if constexpr ((design.options & LW_OPTION_SUBSET) && (slot == LW_SLOT_D || slot == LW_SLOT_U) &&
                  design.roles[index].is_result)
        region.data += batch.parameters.integers[LW_IL] - 1;

    int64_t first_col = slot == LW_SLOT_B || slot == LW_SLOT_C ? at.panel * region.cols : 0;
    count cols_left = min(operand.cols - first_col, (int64_t)cols);
    char *origin = start_of_group<index>(batch, operand, at) + first_col * operand.col_stride;

    constexpr lw_slot_region fixed = design.layout.regions[slot];
    constexpr int fit = fixed.rows * fixed.cols ? design.threads / (fixed.rows * fixed.cols) : 1;
    constexpr int abreast = fit < 1 ? 1 : fit < group_size ? fit : group_size;
    constexpr int passes = (group_size + abreast - 1) / abreast;
    bool is_across = group_size > 1 && size > 1 && operand.order == LW_ACROSS_BATCH;
    bool is_down = operand.order == LW_DOWN_COLUMNS;

#pragma unroll 1
    for (count k = threadIdx.x; k < size * (is_across ? group_size : abreast); k += threads) {
        int matrix = is_across ? k % group_size : abreast > 1 ? k / size : 0;
        count position = is_across ? k / group_size : k - matrix * size;
        count i = is_down ? position % rows : position / cols;
        count j = is_down ? position / rows : position % cols;
        if (i >= (count)operand.rows || j >= cols_left) continue;
        if (triangle * extent(j - i) > 0) continue;

        char *element = origin + matrix * operand.matrix_stride + i * operand.row_stride +
                        j * operand.col_stride;
        entry<slot> *place = region.data + matrix * region.matrix_step + i * region.row_step + j;
        if (!is_across && at.count == group_size) {
#pragma unroll 16
            for (int pass = 0; pass < passes; pass++, element += abreast * operand.matrix_stride)
                if (pass < group_size / abreast || matrix < group_size % abreast)
                    move(element, place + pass * abreast * region.matrix_step);
            continue;
        }
#pragma unroll 1
        for (; matrix < at.count; matrix += is_across ? group_size : abreast) {
            move(element, place);
            element += abreast * operand.matrix_stride;
            place += abreast * region.matrix_step;
        }
    }
}

/* With asynchronous copies all of a block's loads are in flight at once, and take no registers. */
template <class T> LW_DEVICE void start_copy(T *to, const char *from) {
#if __CUDA_ARCH__ >= 800
    if constexpr (!is_global) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(
                         (unsigned)__cvta_generic_to_shared(to)),
                     "l"(from), "n"(sizeof(T)));
        return;
    }
#endif
    *to = *(const T *)from;
}

LW_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

template <int dtype>
constexpr bool is_converted = is_half<dtype> || sizeof(typename stored<dtype>::part) < sizeof(real);

/* The entries can be used after finish_copies. */
template <int index>
LW_DEVICE void start_loading(const lw_batch_arguments &batch, block_memory memory, window at) {
    constexpr int dtype = design.roles[index].dtype;
    const lw_batch_operand &operand = batch.operands[index];
    for_each_element<index>(batch, memory, at, [&](const char *element, auto *place) {
        if constexpr (dtype == LW_INT32)
            *place = (unsigned)read_part<dtype>(element, 0) - operand.bias;
        else if constexpr (is_converted<dtype> && !stored<dtype>::is_complex)
            *place = read_part<dtype>(element, 0);
        else if constexpr (is_converted<dtype>)
            *place = math::conjugate_if(
                operand.is_conjugated,
                math::make_scalar(read_part<dtype>(element, 0), read_part<dtype>(element, 1)));
        else if constexpr (!stored<dtype>::is_complex)
            start_copy(place, element);
        else if (design.is_dense || operand.is_plain)
            start_copy(place, element);
        else
            *place = math::conjugate_if(operand.is_conjugated, *(const scalar *)element);
    });
}

constexpr int role_of_input(int slot) {
    for (int index = 0; index < design.operand_count; index++)
        if (design.roles[index].slot == slot && !design.roles[index].is_result) return index;
    return 0;
}

/* One matrix of an input, or its current panel, where the caller has it. */
template <int slot, class Math> struct input_matrix {
    static constexpr int index = role_of_input(slot), dtype = design.roles[index].dtype;
    const char *data;
    int64_t cols, row_stride, col_stride;
    bool is_conjugated;

    __forceinline__ input_matrix(const lw_batch_arguments &batch, window at, int matrix,
                                 int64_t first_col) {
        const lw_batch_operand operand = describe<index>(batch);
        data = start_of_group<index>(batch, operand, at) + matrix * operand.matrix_stride +
               first_col * operand.col_stride;
        cols = operand.cols - first_col;
        row_stride = operand.row_stride, col_stride = operand.col_stride;
        is_conjugated = operand.is_conjugated;
    }

    __forceinline__ auto operator()(extent i, extent j) const {
        const char *element = data + i * row_stride + j * col_stride;
        auto x = Math::make_scalar(read_part<dtype>(element, 0), read_part<dtype>(element, 1));
        return Math::conjugate_if(is_conjugated, x);
    }
};

struct __align__(sizeof(scalar)) aligned_scalar {
    scalar value;
};

struct __align__(2 * sizeof(real)) aligned_pair {
    real re, im;
};

/* One entry of a paired slot, at `place`. See primitives.h. */
template <int slot>
LW_DEVICE void store_pair(const lw_batch_operand &operand, block_memory memory, char *element,
                          const real *place) {
    slot_memory<slot> region = memory.of<slot>(0);
    extent at = place - region.data, matrix = group_size > 1 ? at / region.matrix_step : 0;
    at -= matrix * region.matrix_step;
    real height =
        memory.of<LW_SLOT_E>(matrix).data[slot == LW_SLOT_TAU ? at : at % region.row_step];
    real none = *place == *place ? 0 : *place; /* a failed matrix has NaN in both parts */
    aligned_pair x = {place[height > 0], height > 0 ? 0 - *place : height < 0 ? place[-1] : none};
    if (design.is_dense || operand.is_plain)
        *(aligned_pair *)element = x;
    else
        ((real *)element)[0] = x.re, ((real *)element)[1] = operand.is_conjugated ? -x.im : x.im;
}

template <int index>
LW_DEVICE void store(const lw_batch_arguments &batch, block_memory memory, window at) {
    constexpr int dtype = design.roles[index].dtype;
    const lw_batch_operand &operand = batch.operands[index];
    if (!operand.data) return;
    for_each_element<index>(batch, memory, at, [&](char *element, const auto *place) {
        if constexpr (dtype == LW_INT32)
            write_part<dtype>(element, 0, *place + operand.bias);
        else if constexpr (!stored<dtype>::is_complex)
            write_part<dtype>(element, 0, *place);
        else if constexpr (!stored<design.dtype>::is_complex)
            store_pair<design.roles[index].slot>(operand, memory, element, place);
        else if constexpr (is_converted<dtype>)
            write_part<dtype>(element, 0, place->re),
                write_part<dtype>(element, 1, operand.is_conjugated ? -place->im : place->im);
        else if (design.is_dense || operand.is_plain)
            *(aligned_scalar *)element = *(const aligned_scalar *)place;
        else
            *(scalar *)element = math::conjugate_if(operand.is_conjugated, *place);
    });
}

/* The caller's memory for one matrix of a result, as room to work in until that is stored. */
template <int index>
LW_DEVICE math::matrix result_as_room(const lw_batch_arguments &batch, window at, int matrix) {
    const lw_batch_operand operand = describe<index>(batch);
    char *data = start_of_group<index>(batch, operand, at) + matrix * operand.matrix_stride;
    constexpr int64_t size = sizeof(scalar);
    return math::make_matrix((scalar *)data, design.layout.n, design.layout.n,
                             operand.row_stride / size, operand.col_stride / size);
}

LW_DEVICE math::matrix workspace_as_room(const lw_batch_arguments &batch, int matrix) {
    constexpr int n = design.layout.n;
    int64_t place = (int64_t)blockIdx.x * group_size + matrix;
    return math::make_matrix((scalar *)batch.workspace + place * n * n, n, n, n, 1);
}

} // namespace lw
