/* A product of pivots, as fraction 2^exponent so that no partial product leaves the range. */

typedef struct determinant {
    scalar fraction;
    integer exponent;
} determinant;

LW_INLINE scalar take_exponent(scalar x, integer *exponent) {
    integer taken = clamp_exponent(exponent_of(largest_part(x)));
    *exponent += taken;
    return times(x, power_of_two(-taken));
}

LW_INLINE void multiply_by_pivot(determinant *det, scalar pivot) {
    scalar fraction = take_exponent(pivot, &det->exponent);
    det->fraction = take_exponent(mul(det->fraction, fraction), &det->exponent);
}

/* Its value, or its sign if there is a place for the logarithm of its size. */
LW_INLINE scalar finish_determinant(determinant det, real *logarithm_of_size) {
    if (!logarithm_of_size) return times_power_of_two(det.fraction, det.exponent);
    real log_of_two = splat((number)0.6931471805599453);
    *logarithm_of_size = fused(to_real(det.exponent), log_of_two, logarithm(modulus(det.fraction)));
    return pick(is_zero(det.fraction), zero(), phase_of(det.fraction));
}
