#include "wide.h"

#include <complex.h>
#include <math.h>

static inline double _Complex shifted(double _Complex x, int64_t exponent) {
    if (exponent == 0) return x;
    int shift = (int)lw_max(lw_min(exponent, 4096), -4096);
    return CMPLX(ldexp(creal(x), shift), ldexp(cimag(x), shift));
}

/* Leaves room for a product or a quotient, and leaves ordinary numbers as they are. */
static inline ob_wide make_wide(double _Complex value, int64_t exponent) {
    double re = fabs(creal(value)), im = fabs(cimag(value)), size = re > im ? re : im;
    bool has_room = (size > 0x1p-300 && size < 0x1p300) || size == 0 || !isfinite(size);
    int shift = has_room ? 0 : ilogb(size);
    return (ob_wide){shifted(value, -shift), exponent + shift};
}

static inline ob_wide get_wide(ob_block a, int64_t i, int64_t j) {
    lw_scalar value = ob_get(a, i, j);
    return make_wide(CMPLX(value.re, value.im), 0);
}

static inline ob_wide minus(ob_wide a, ob_wide b) {
    bool b_leads = a.value == 0 || (b.value != 0 && b.exponent > a.exponent);
    int64_t exponent = b_leads ? b.exponent : a.exponent;
    return make_wide(shifted(a.value, a.exponent - exponent) -
                         shifted(b.value, b.exponent - exponent),
                     exponent);
}

/* Real types stay out of complex arithmetic, in which Inf would make NaN. */
static inline ob_wide times(ob_wide a, ob_wide b, bool is_complex) {
    return (ob_wide){is_complex ? a.value * b.value : creal(a.value) * creal(b.value),
                     a.exponent + b.exponent};
}

static inline ob_wide over(ob_wide a, ob_wide b, bool is_complex) {
    return make_wide(is_complex ? a.value / b.value : creal(a.value) / creal(b.value),
                     a.exponent - b.exponent);
}

void ob_solve_slowly(ob_triangle t, ob_block b, ob_wide *x) {
    int64_t n = b.rows;
    bool is_complex = lw_is_complex(b.dtype);
    for (int64_t j = 0; j < b.cols; j++) {
        for (int64_t done = 0; done < n; done++) {
            int64_t i = t.is_upper ? n - 1 - done : done, first = t.is_upper ? i + 1 : 0;
            ob_wide sum = get_wide(b, i, j);
            for (int64_t k = first; k < first + done; k++)
                sum = minus(sum, times(get_wide(t.entries, i, k), x[k], is_complex));
            x[i] = t.is_unit ? sum : over(sum, get_wide(t.entries, i, i), is_complex);
            double _Complex value = shifted(x[i].value, x[i].exponent);
            ob_set(b, i, j, (lw_scalar){creal(value), cimag(value)});
        }
    }
}
