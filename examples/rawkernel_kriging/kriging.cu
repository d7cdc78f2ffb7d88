/* Estimates a field at many places, each from its six nearest samples. A thread builds the samples'
 * covariance matrix in registers and solves with it there. */
#include <lapackwrap_device.cuh>

namespace lw = lapackwrap::device;

constexpr int neighbours = 6;
constexpr double noise = 0.01;

/* offsets (6, 2, count) are relative to each place, values (6, count), estimates (count). */
template <class Real>
__device__ void estimate(const Real *offsets, const Real *values, Real *estimates, int count) {
    int place = blockIdx.x * blockDim.x + threadIdx.x;
    if (place >= count) return;

    Real x[neighbours], y[neighbours], weights[neighbours], entries[neighbours * neighbours];
    auto covariance = [](Real dx, Real dy) { return exp(-(dx * dx + dy * dy)); };
    auto a = lw::row_major<neighbours, neighbours>(entries);
#pragma unroll
    for (int i = 0; i < neighbours; i++) {
        x[i] = offsets[(2ll * i) * count + place];
        y[i] = offsets[(2ll * i + 1) * count + place];
        weights[i] = covariance(x[i], y[i]);
        a(i, i) = 1 + noise;
#pragma unroll
        for (int j = 0; j < i; j++)
            a(i, j) = covariance(x[i] - x[j], y[i] - y[j]);
    }

    /* If this fails the weights are NaN, and so is the estimate. */
    lw::posv<lw::thread>(a, lw::column<neighbours>(weights));

    Real sum = 0;
#pragma unroll
    for (int i = 0; i < neighbours; i++)
        sum += weights[i] * values[1ll * i * count + place];
    estimates[place] = sum;
}

extern "C" __global__ void estimate_float32(const float *offsets, const float *values,
                                            float *estimates, int count) {
    estimate(offsets, values, estimates, count);
}

extern "C" __global__ void estimate_float64(const double *offsets, const double *values,
                                            double *estimates, int count) {
    estimate(offsets, values, estimates, count);
}
