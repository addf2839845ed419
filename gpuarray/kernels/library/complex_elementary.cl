// The exponential, trigonometric and hyperbolic functions on $T, and their inverses.
// The placeholders are those of complex.cl. Infinities, NaN and the side of a branch cut that a
// signed zero selects follow the array API standard, which follows Annex G of C99.
// Types: complex

// (cos, sin) of an angle.
INLINE $T cis_$T($R angle) {
    $R cosine;
    const $R sine = sincos(angle, &cosine);
    return ($T)(cosine, sine);
}

// exp(x) * share * factor, which may fit although exp(x) doesn't. The factor may be subnormal.
INLINE $T exp_times_$T($R x, $R share, $T factor) {
    const $R whole = exp(x);
    if (!isinf(whole)) return factor * (whole * share);
    const $R quarter = exp(x / 4);
    return factor * (quarter * share) * quarter * quarter * quarter;
}

INLINE $T exp_$T($T a) {
    if (a.y == 0) return ($T)(exp(a.x), a.y);
    if (isinf(a.x) && !isfinite(a.y)) return a.x > 0 ? ($T)(a.x, NAN) : ($T)(0, 0);
    return exp_times_$T(a.x, 1, cis_$T(a.y));
}

// The whole part of the exponent is applied exactly.
INLINE $T exp2_$T($T a) {
    const $R whole = fmin(fmax(rint(a.x), -4096), 4096);
    const $T rest = exp_$T(($T)(a.x - whole, a.y) * $LN2);
    return ($T)(ldexp(rest.x, (int)whole), ldexp(rest.y, (int)whole));
}

INLINE $T expm1_$T($T a) {
    if (!(fabs(a.x) < 1)) return exp_$T(a) - ($T)(1, 0);
    const $R growth = a.x == 0 ? 0 : expm1(a.x);
    const $R half_sine = sin(a.y / 2);
    const $T turn = cis_$T(a.y);
    return ($T)(growth * turn.x - 2 * half_sine * half_sine, (growth + 1) * turn.y);
}

// larger^2 + smaller^2 - 1, keeping the rounding errors of the squares, since the rest may cancel.
INLINE $R beyond_circle_$T($R larger, $R smaller) {
    const $R p = larger * larger;
    const $R q = smaller * smaller;
    const $R rounded = q > 0.25$F ? (p - 0.5$F) + (q - 0.5$F) : (p - 1) + q;
    return rounded + fma(larger, larger, -p) + fma(smaller, smaller, -q);
}

INLINE $T log_$T($T a) {
    const $R angle = atan2(a.y, a.x);
    if (isinf(a.x) || isinf(a.y)) return ($T)(INFINITY, angle);
    if (isnan_$T(a)) return ($T)(NAN, NAN);
    const $R larger = fmax(fabs(a.x), fabs(a.y));
    const $R smaller = fmin(fabs(a.x), fabs(a.y));
    if (larger == 0) return ($T)(-INFINITY, angle);
    if (larger > 0.5$F && larger < 2) {
        return ($T)(log1p(beyond_circle_$T(larger, smaller)) / 2, angle);
    }
    const $R ratio = smaller / larger;
    return ($T)(log(larger) + log1p(ratio * ratio) / 2, angle);
}

INLINE $T log2_$T($T a) {
    return log_$T(a) * $LOG2E;
}

INLINE $T log10_$T($T a) {
    return log_$T(a) * $LOG10E;
}

INLINE $T log1p_$T($T a) {
    if (!(fabs(a.x) < 0.5$F && fabs(a.y) < 0.5$F)) return log_$T(($T)(1 + a.x, a.y));
    return ($T)(log1p(fma(a.x, a.x, fma(a.y, a.y, 2 * a.x))) / 2, atan2(a.y, 1 + a.x));
}

// (p cosh x, q sinh x), where a zero factor stays zero whatever x is.
INLINE $T hyperbolic_$T($R x, $R p, $R q) {
    const $R signed_q = signbit(x) ? -q : q;
    const $T product = fabs(x) > 40 ? exp_times_$T(fabs(x), 0.5$F, ($T)(p, signed_q))
                                    : ($T)(p * cosh(x), q * sinh(x));
    return ($T)(p == 0 ? p : product.x, q == 0 ? signed_q : product.y);
}

INLINE $T sin_$T($T a) {
    if (!isfinite(a.x) && a.y == 0) return ($T)(NAN, a.y);
    if (!isfinite(a.x) && isinf(a.y)) return ($T)(NAN, INFINITY);
    const $T turn = cis_$T(a.x);
    return hyperbolic_$T(a.y, turn.y, turn.x);
}

INLINE $T cos_$T($T a) {
    if (!isfinite(a.x) && a.y == 0) return ($T)(NAN, 0);
    if (!isfinite(a.x) && isinf(a.y)) return ($T)(INFINITY, NAN);
    const $T turn = cis_$T(a.x);
    return hyperbolic_$T(a.y, turn.x, -turn.y);
}

INLINE $T sinh_$T($T a) {
    return sin_$T(a.yx).yx;
}

INLINE $T cosh_$T($T a) {
    return cos_$T(($T)(-a.y, a.x));
}

// The denominator is a sum of squares, so nothing cancels near the poles.
INLINE $T tanh_$T($T a) {
    if (isinf(a.x)) return ($T)(sign_$R(a.x), copysign(($R)0, a.y));
    const $T turn = cis_$T(a.y);
    $T result;
    if (fabs(a.x) > 40 && isfinite(a.y)) {
        const $R decay = exp(-fabs(a.x));
        result = ($T)(sign_$R(a.x), 4 * turn.x * turn.y * decay * decay);
    } else {
        const $R odd = sinh(a.x);
        result = ($T)(odd * sqrt(1 + odd * odd), turn.x * turn.y) / (odd * odd + turn.x * turn.x);
    }
    return ($T)(a.x == 0 ? a.x : result.x, a.y == 0 ? a.y : result.y);
}

INLINE $T tan_$T($T a) {
    return tanh_$T(a.yx).yx;
}

// The inverse sine's real part, the inverse cosine's, and the inverse sine's imaginary part,
// by Kahan's formulas in "Branch cuts for complex elementary functions" (1987).
INLINE ${R}3 arcs_$T($T a) {
    if (fabs(a.x) > 0x1p30$F || fabs(a.y) > 0x1p30$F) {
        const $R height = copysign(log_$T(a).x + $LN2, a.y);
        return (${R}3)(atan2(a.x, fabs(a.y)), atan2(fabs(a.y), a.x), height);
    }
    if (a.x == 0 && a.y != a.y) return (${R}3)(a.x, $PI / 2, NAN);
    const $T below = sqrt_$T(($T)(1 - a.x, -a.y));
    const $T above = sqrt_$T(($T)(1 + a.x, a.y));
    return (${R}3)(
        atan2(a.x, below.x * above.x - below.y * above.y),
        2 * atan2(below.x, above.x),
        asinh(below.x * above.y - below.y * above.x)
    );
}

INLINE $T asin_$T($T a) {
    return arcs_$T(a).xz;
}

INLINE $T acos_$T($T a) {
    const ${R}3 arcs = arcs_$T(a);
    return ($T)(arcs.y, -arcs.z);
}

INLINE $T asinh_$T($T a) {
    return arcs_$T(a.yx).zx;
}

INLINE $T acosh_$T($T a) {
    const ${R}3 arcs = arcs_$T(a);
    return ($T)(fabs(arcs.z), copysign(arcs.y, a.y));
}

INLINE $T atanh_$T($T a) {
    const $R x = fabs(a.x);
    const $R y = fabs(a.y);
    $T result;
    if (x > 0x1p60$F || y > 0x1p60$F) {
        const $R half_size = hypot(x / 2, y / 2);
        result.x = isinf(half_size) ? 0 : x / half_size / 4 / half_size;
        result.y = y != y || (x != x && !isinf(y)) ? NAN : $PI / 2;
    } else {
        const $R gap = 1 - x;
        const bool at_pole = gap == 0 && y < 0x1p-30$F;  // where the square of y may underflow
        result.x = at_pole ? ($LN2 - log(y)) / 2 : log1p(4 * x / (gap * gap + y * y)) / 4;
        result.y = atan2(2 * y, gap * (1 + x) - y * y) / 2;
    }
    return ($T)(x == 0 ? a.x : copysign(result.x, a.x), copysign(result.y, a.y));
}

INLINE $T atan_$T($T a) {
    return atanh_$T(a.yx).yx;
}
