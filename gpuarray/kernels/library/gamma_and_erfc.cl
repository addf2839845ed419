// The gamma and complementary error functions. Those for float are written out, because libclc,
// which Mesa uses, misses them by up to 134 and 32 ulp, and overflows for a gamma near -35.
// Each polynomial interpolates its function at Chebyshev points.
// Types: none

INLINE double gamma_double(double a) {
    const double rough = tgamma(a);
    return a == rint(a) ? rint(rough) : rough;  // small factorials are exact
}

INLINE double erfc_double(double a) {
    return erfc(a);
}

// gamma(z) / (z^(z - 1/2) exp(-z)) at t = 1 / z, for z from 1 to 45.
INLINE float stirling_factor(float t) {
    const float high = -7.670682e-4f + t * (2.7334278e-3f + t * (-1.5286857e-3f + t * 3.2343224e-4f));
    return 2.5066283f + t * (0.20888573f + t * (8.701928e-3f + t * (-6.6951946e-3f + t * high)));
}

// The power is taken in two halves, since it overflows before the result does.
constant float EXACT_FACTORIALS[] = {
    1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800.0f
};
INLINE float gamma_float(float a) {
    const float size = fabs(a);
    const bool whole = a == rint(a);
    if (whole && a < 0) return NAN;
    if (whole && a >= 1 && a <= 14) return EXACT_FACTORIALS[(int)a - 1];
    const float z = size < 1 ? size + 1 : size > 45 ? 45 : size;
    const float root = pow(z, z / 2 - 0.25f);
    const float rest = stirling_factor(1 / z) * exp(-z) * root;
    if (a < 0) return M_PI_F / (sinpi(a) * (size < 1 ? rest : rest * z)) / root;
    return size < 1 ? rest * root / a : rest * root;
}

// (1 + 2 z) exp(z^2) erfc(z) at t = z / (z + 2), for z from 0 to 11.
INLINE float erfc_factor(float t) {
    const float high = -0.076258436f + t * (-0.4306072f + t * (0.61616355f + t * -0.20732583f));
    const float middle = 1.6704146f + t * (0.5452288f + t * (-0.4488042f + t * high));
    return 1 + t * (1.7432415f + t * (-3.2837687f + t * middle));
}

// exp would magnify the rounding error of the square, so its slope takes that back.
INLINE float erfc_float(float a) {
    const float z = fabs(a) > 11 ? 11 : fabs(a);
    const float square = z * z;
    const float scaled = erfc_factor(z / (z + 2)) / (1 + 2 * z);
    const float tail = (scaled - scaled * fma(z, z, -square)) * exp(-square);
    return a < 0 ? 2 - tail : tail;
}
