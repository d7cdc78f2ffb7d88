/* Householder reductions by one block for each matrix. */
#include "panel.cuh"

KERNEL(factor_qr_panel, lw_panel, given) {
    const panel p(given);
    scalar *taus = dense_column(given.companions, blockIdx.x, 0) + given.first;
    for (int k = 0; k < min(p.cols, p.rows); k++) {
        scalar *v = p.column(k) + k;
        __syncthreads();
        scalar tau = math::make_reflector(as_column(v, p.rows - k));
        if (threadIdx.x == 0) taus[k] = tau;
        for (int col = k + 1 + warp_index(); col < p.cols; col += LW_HELPER_WARPS) {
            scalar *x = p.column(col) + k;
            scalar dot = zero();
#pragma unroll 4
            for (int i = lane_index(); i < p.rows - k; i += WARP)
                dot = dot + conjugate(reflector_entry(v, i)) * x[i];
            dot = warp::sum(dot) * conjugate(tau);
            for (int i = lane_index(); i < p.rows - k; i += WARP)
                x[i] = x[i] - reflector_entry(v, i) * dot;
        }
    }
    p.write_back();
}

/* ---- After cuSOLVER, whose reflectors may not be unitary where squares underflow ---- */

/* I - tau v v^H is unitary when |tau|^2 |v|^2 = 2 Re tau. A block for each reflector. */
KERNEL(check_reflectors, lw_reduction, r) {
    int64_t f = blockIdx.x / r.tau.rows, k = blockIdx.x % r.tau.rows, top = k + r.is_hermitian;
    scalar *v = dense_column(r.a, f, k) + top;
    scalar tau = dense_column(r.tau, f, 0)[k];
    real sum = 0;
#pragma unroll 8
    for (int64_t i = threadIdx.x; i < r.a.rows - top; i += LW_HELPER_THREADS)
        sum += square(reflector_entry(v, i));
    real flaw = fabs(square(tau) * block::sum(sum) - 2 * re(tau));
    if (threadIdx.x == 0 && !(flaw <= 8 * sqrt(real(r.a.rows)) * epsilon()) && !r.info[f])
        r.is_unsound[f] = 1;
}
