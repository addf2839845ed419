// Complex arithmetic on $T, whose .x and .y are the real and imaginary parts, of type $R.
// $F is the suffix of its literals, $TINY its smallest normal number and $HUGE the inverse.
// Infinities, NaN and signed zeros follow NumPy, which follows Annex G of C99.
// Types: complex

INLINE bool isnan_$T($T a) {
    return a.x != a.x || a.y != a.y;
}

INLINE bool nonzero_$T($T a) {
    return a.x != 0 || a.y != 0;
}

// By real part, then by imaginary part. Nothing is less than a NaN in either, or greater.
INLINE bool less_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y < b.y);
}

INLINE bool less_equal_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y <= b.y);
}

INLINE $T times_$T($T a, $T b) {
    return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// a * b + sum, in fused multiply-adds.
INLINE $T multiply_add_$T($T a, $T b, $T sum) {
    return fma(($T)(a.y), ($T)(-b.y, b.x), fma(($T)(a.x), b, sum));
}

// Smith's method: dividing through by the larger part of b keeps the products in range.
INLINE $T quotient_$T($T a, $T b) {
    if (!nonzero_$T(b)) return ($T)(a.x / fabs(b.x), a.y / fabs(b.y));
    if (fabs(b.x) >= fabs(b.y)) {
        const $R ratio = b.y / b.x;
        return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) * (1 / (b.x + b.y * ratio));
    }
    const $R ratio = b.x / b.y;
    return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) * (1 / (b.y + b.x * ratio));
}

INLINE $T inverse_$T($T a) {
    if (a.x == 0 && a.y == 0) return ($T)(INFINITY, NAN);
    if (fabs(a.x) >= fabs(a.y)) {
        const $R ratio = a.y / a.x;
        const $R scale = a.x + a.y * ratio;
        return ($T)(1 / scale, -ratio / scale);
    }
    const $R ratio = a.x / a.y;
    const $R scale = a.x * ratio + a.y;
    return ($T)(ratio / scale, -1 / scale);
}

INLINE $T sqrt_$T($T a) {
    if (isinf(a.y)) return ($T)(INFINITY, a.y);
    if (a.x == INFINITY) return ($T)(a.x, a.y / a.x);
    if (a.x == -INFINITY) return ($T)(fabs(a.y / a.x), copysign(a.x, a.y));
    if (!nonzero_$T(a)) return ($T)(0, a.y);
    const $R size = fmax(fabs(a.x), fabs(a.y));
    const $R root_scale = size > $HUGE / 4 ? 0.25$F : size < $TINY * 4 ? 0x1p32$F : 1;
    const $T scaled = a * (root_scale * root_scale);
    const $R larger = sqrt((fabs(scaled.x) + hypot(scaled.x, scaled.y)) / 2) / root_scale;
    const $R smaller = fabs(a.y) / (2 * larger);
    return a.x >= 0 ? ($T)(larger, copysign(smaller, a.y)) : ($T)(smaller, copysign(larger, a.y));
}

// Scaled first, so that the size neither overflows nor is subnormal.
INLINE $T sign_$T($T a) {
    if (!nonzero_$T(a)) return ($T)(0, 0);
    if (isnan_$T(a) || (isinf(a.x) && isinf(a.y))) return ($T)(NAN, NAN);
    if (isinf(a.x)) return ($T)(sign_$R(a.x), 0);
    if (isinf(a.y)) return ($T)(0, sign_$R(a.y));
    const $R size = fmax(fabs(a.x), fabs(a.y));
    const $T scaled = a * (size > $HUGE ? 0.25$F : size < $TINY ? 0x1p64$F : 1);
    return scaled / hypot(scaled.x, scaled.y);
}

// Small whole exponents multiply, as in NumPy, so that they are exact where they can be.
INLINE $T power_$T($T a, $T b) {
    if (!nonzero_$T(b)) return ($T)(1, 0);
    if (!nonzero_$T(a)) return b.x > 0 ? ($T)(0, 0) : ($T)(NAN, NAN);
    if (b.y != 0 || b.x != trunc(b.x) || fabs(b.x) >= 100) return exp_$T(times_$T(b, log_$T(a)));
    if (b.x == 1) return a;
    if (b.x == 2) return times_$T(a, a);
    if (b.x == 3) return times_$T(a, times_$T(a, a));
    $T result = ($T)(1, 0);
    for (int rest = (int)fabs(b.x); rest != 0; rest >>= 1) {
        if (rest & 1) result = times_$T(result, a);
        a = times_$T(a, a);
    }
    return b.x < 0 ? quotient_$T(($T)(1, 0), result) : result;
}
