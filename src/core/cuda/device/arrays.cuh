/* numba-cuda's arrays as views, for the source that lapackwrap.device writes. */
#pragma once

namespace lapackwrap::detail {

constexpr int bad_shape = -102; /* LW_ERROR_SHAPE */

/* A stack of matrices as numba knows it at run time, with strides in bytes. */
struct array {
    char *data;
    long long shape[3], strides[3];
};

/* Negative sizes are those of right-hand sides, whose number is the array's to tell. */
template <class Element, int Rows, int Cols> struct operand : device::matrix<Element, Rows, Cols> {
    static constexpr long long bytes = sizeof(Element), longest_reach = 0x7fffffff;
    int count;
    bool fits;

    /* The matrix at `index` of `matrices`. */
    __device__ __forceinline__ operand(array given, int matrices, int index) {
        long long rows = given.shape[1], row_step = rows > 1 ? given.strides[1] / bytes : 1;
        long long cols = given.shape[2], col_step = cols > 1 ? given.strides[2] / bytes : 1;
        this->data = reinterpret_cast<Element *>(given.data + index * given.strides[0]);
        this->row_step = row_step, this->col_step = col_step;
        count = Rows < 0 ? rows : cols;
        fits = given.shape[0] == matrices && (Rows < 0 || rows == Rows) &&
               (Cols < 0 || cols == Cols) && (given.strides[1] | given.strides[2]) % bytes == 0 &&
               rows * llabs(row_step) + cols * llabs(col_step) <= longest_reach;
    }

    __device__ __forceinline__ bool is_consecutive() const { return this->row_step == 1; }
};

template <class Element, int Rows, int Cols>
__device__ __forceinline__ int rows_of(const operand<Element, Rows, Cols> &a) {
    return Rows < 0 ? a.count : Rows;
}

template <class Element, int Rows, int Cols>
__device__ __forceinline__ int cols_of(const operand<Element, Rows, Cols> &a) {
    return Cols < 0 ? a.count : Cols;
}

template <class Real> struct complex {
    Real re, im;
};

} // namespace lapackwrap::detail
