/* Reflectors as LAPACK makes them. Matrices were scaled to a peak of about 1, so only underflow
 * threatens a norm. NVIDIA's routines ignore that threat. */
#pragma once

#include "numbers.cuh"

/* A sum of squares that is too small to trust is taken from entries lifted by this power of two. */
constexpr int LIFT = MOST_EXPONENT * 25 / 32, LEAST_TRUSTED = -MOST_EXPONENT * 5 / 8;

struct squares {
    real plain, lifted;

    void add(number a) {
        plain += square(a);
        lifted += square(a * scalbn(real(1), LIFT));
    }

    /* Over the block. The norm is the result times 2^-lift. */
    real norm(int &lift) const {
        real sum = block_sum(plain);
        lift = sum < scalbn(real(1), LEAST_TRUSTED) ? LIFT : 0;
        return sqrt(lift ? block_sum(lifted) : sum);
    }
};

/* The block replaces x by beta and the rest of the vector, and each thread gets tau. */
inline number make_reflector(dense x, int64_t length) {
    __syncthreads();
    number head = x[0];
    squares whole = {0, 0};
    bool has_tail = false;
    for (int64_t i = threadIdx.x; i < length; i += LW_HELPER_THREADS) {
        whole.add(x[i]);
        has_tail |= i > 0 && !is_zero(x[i]);
    }
    if (!__syncthreads_or(has_tail || head.im != 0)) return {0, 0};
    int lift;
    number beta = {-copysign(whole.norm(lift), head.re), 0};
    head = shifted(head, lift);
    number factor = number{1, 0} / (head - beta);
    for (int64_t i = threadIdx.x; i < length; i += LW_HELPER_THREADS)
        x.set(i, i == 0 ? shifted(beta, -lift) : shifted(x[i], lift) * factor);
    __syncthreads();
    return (beta - head) / beta.re;
}

/* The vector's first entry is 1, whatever is stored there. */
inline number reflector_entry(dense v, int64_t i) { return i == 0 ? number{1, 0} : v[i]; }
