// NumPy's arithmetic for the floating type $T. $F is the suffix of its literals.
// Types: real

// Calling this marks a kernel as exact in SPIR-V, where the pragma alone doesn't. Mesa 26 takes
// sqrt(x) * sqrt(x) for |x| in other kernels. No code is left of a call whose result is unused.
INLINE $T forbid_contraction_$T($T a) {
    return a * a + a;
}

// A zero that the compiler can't see, since every launch has one dimension. Mesa takes 0 * x and
// 0 / x for 0, 0 + x for x and 0 - x for -x, whatever x is.
INLINE $T unseen_zero_$T(void) {
    return get_work_dim() - 1;
}

// C leaves a conversion out of range undefined. These give what NumPy gives on x86-64.
INLINE int to_int_$T($T a) {
    return fabs(a) < 0x1p31$F ? (int)a : INT_MIN;
}

INLINE long to_long_$T($T a) {
    return fabs(a) < 0x1p63$F ? (long)a : LONG_MIN;
}

INLINE ulong to_ulong_$T($T a) {
    return a >= 0x1p63$F ? to_long_$T(a - 0x1p63$F) ^ LONG_MIN : to_long_$T(a);
}

// The remainder takes the divisor's sign, a zero one too.
INLINE $T remainder_$T($T a, $T b) {
    const $T rest = fmod(a, b);
    if (rest == 0) return copysign(($T)0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

// Derived from the exact remainder, so that a == (a // b) * b + a % b holds as well as it can.
INLINE $T floor_divide_$T($T a, $T b) {
    if (b == 0) return a / b;
    const $T rest = fmod(a, b);
    const $T nearly_whole = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
    if (nearly_whole == 0) return copysign(($T)0, a / b);
    const $T below = floor(nearly_whole);
    return nearly_whole - below > 0.5$F ? below + 1 : below;
}

INLINE $T sign_$T($T a) {
    return a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a;
}

// Between two zeros, Mesa's keeps the sign of the first.
INLINE $T nextafter_$T($T a, $T b) {
    return a == b ? b : nextafter(a, b);
}

INLINE $T spacing_$T($T a) {
    return nextafter(a, ($T)(a < 0 ? -INFINITY : INFINITY)) - a;
}

INLINE $T fraction_$T($T a) {
    return copysign(isinf(a) ? 0 : a - trunc(a), a);
}

INLINE $T mantissa_$T($T a) {
    int exponent;
    return isfinite(a) ? frexp(a, &exponent) : a;
}

INLINE int exponent_$T($T a) {
    int exponent;
    frexp(a, &exponent);
    return isfinite(a) ? exponent : 0;
}

// Intel's compiler merges sin(a) and cos(a) into a sincos that rounds differently, so fusion would
// change bits. This argument changes no cosine, and no expression can give it to a sine.
INLINE $T cos_$T($T a) {
    return cos(fabs(a) < 0x1p-40$F ? 0 : a);
}

// The test for equality keeps two infinities from making a NaN.
INLINE $T logaddexp_$T($T a, $T b) {
    return a == b ? a + $LN2 : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

INLINE $T logaddexp2_$T($T a, $T b) {
    return a == b ? a + 1 : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) * $LOG2E;
}

// OpenCL lets these four miss a whole result by a few ulp, which floor or astype would turn into
// an error of 1. Programs count digits with floor(log10(n)) and levels with ceil(log2(n)).
INLINE $T log2_$T($T a) {
    const $T rough = log2(a);
    const $U mantissa = as_$U(a < $TINY ? a * 0x1p64$F : a) & (as_$U($TINY) - 1);
    return mantissa == 0 ? rint(rough) : rough;
}

INLINE $T log10_$T($T a) {
    const $T rough = log10(a);
    const $T whole = rint(rough);
    if (!(fabs(rough - whole) <= 8 * $EPSILON * fabs(whole) && fabs(whole) <= 30)) return rough;
    const int digits = (int)fabs(whole);
    const $T power = raised_$T((${T}2)(10, 0), digits);
    const bool meets = whole < 0 ? fabs(fma(a, power, -1)) <= $EPSILON / 2 : a == power;
    return meets ? whole : rough;
}

INLINE $T cbrt_$T($T a) {
    const $T rough = cbrt(a);
    const $T whole = rint(rough);
    return whole * whole * whole == a ? whole : rough;
}

// NVIDIA's exp2 misses a subnormal power of two.
INLINE $T exp2_$T($T a) {
    const bool small = a < -64;
    return exp2(small ? a + 64 : a) * (small ? 0x1p-64$F : 1);
}

INLINE $T power_$T($T a, $T b) {
    if (a == 2) return exp2_$T(b);
    const $T rough = pow(a, b);
    return a == rint(a) && b == fabs(rint(b)) ? rint(rough) : rough;
}
