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
    if (a.x == INFINITY) return ($T)(a.x, a.y * 0);
    if (a.x == -INFINITY) return ($T)(fabs(a.y * 0), copysign(a.x, a.y));
    if (!nonzero_$T(a)) return ($T)(0, a.y);
    const $R size = fmax(fabs(a.x), fabs(a.y));
    const $R root_scale = size > $HUGE / 4 ? 0.25$F : size < $TINY * 4 ? 0x1p32$F : 1;
    const $T scaled = a * (root_scale * root_scale);
    const $R larger = sqrt((fabs(scaled.x) + hypot(scaled.x, scaled.y)) / 2) / root_scale;
    const $R smaller = fabs(a.y) / (2 * larger);
    return a.x >= 0 ? ($T)(larger, copysign(smaller, a.y)) : ($T)(smaller, copysign(larger, a.y));
}

// exp(x) * factor, which may fit although exp(x) doesn't.
INLINE $T exp_times_$T($R x, $T factor) {
    const $R whole = exp(x);
    if (!isinf(whole)) return factor * whole;
    const $R quarter = exp(x / 4);
    return factor * quarter * quarter * quarter * quarter;
}

INLINE $T exp_$T($T a) {
    if (a.y == 0) return ($T)(exp(a.x), a.y);
    if (isinf(a.x) && !isfinite(a.y)) return a.x > 0 ? ($T)(a.x, NAN) : ($T)(0, 0);
    return exp_times_$T(a.x, ($T)(cos(a.y), sin(a.y)));
}

INLINE $T log_$T($T a) {
    const $R angle = atan2(a.y, a.x);
    if (isinf(a.x) || isinf(a.y)) return ($T)(INFINITY, angle);
    if (isnan_$T(a)) return ($T)(NAN, NAN);
    const $R larger = fmax(fabs(a.x), fabs(a.y));
    const $R smaller = fmin(fabs(a.x), fabs(a.y));
    if (larger == 0) return ($T)(-INFINITY, angle);
    if (larger > 0.5$F && larger < 2) {
        return ($T)(log1p(fma(smaller, smaller, (larger - 1) * (larger + 1))) / 2, angle);
    }
    const $R ratio = smaller / larger;
    return ($T)(log(larger) + log1p(ratio * ratio) / 2, angle);
}

// (p cosh x, q sinh x), where a zero factor stays zero whatever x is.
INLINE $T hyperbolic_$T($R x, $R p, $R q) {
    const $R signed_q = signbit(x) ? -q : q;
    const $T product = fabs(x) > 40 ? exp_times_$T(fabs(x), ($T)(p, signed_q) / 2)
                                    : ($T)(p * cosh(x), q * sinh(x));
    return ($T)(p == 0 ? p : product.x, q == 0 ? signed_q : product.y);
}

INLINE $T sin_$T($T a) {
    if (!isfinite(a.x) && a.y == 0) return ($T)(NAN, a.y);
    if (!isfinite(a.x) && isinf(a.y)) return ($T)(NAN, INFINITY);
    return hyperbolic_$T(a.y, sin(a.x), cos(a.x));
}

INLINE $T cos_$T($T a) {
    if (!isfinite(a.x) && a.y == 0) return ($T)(NAN, 0);
    if (!isfinite(a.x) && isinf(a.y)) return ($T)(INFINITY, NAN);
    return hyperbolic_$T(a.y, cos(a.x), -sin(a.x));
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
