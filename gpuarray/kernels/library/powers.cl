// Small powers of the floating type $T by multiplying, which is several times faster than pow.
// A ${T}2 holds a number and its rounding error, so the result is rounded once, as NumPy's is.
// Types: real

INLINE ${T}2 precise_times_$T(${T}2 a, ${T}2 b) {
    const $T product = a.x * b.x;
    return (${T}2)(product, fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

INLINE ${T}2 precise_inverse_$T(${T}2 a) {
    const $T inverse = 1 / a.x;
    return (${T}2)(inverse, inverse * (fma(-a.x, inverse, 1) - a.y * inverse));
}

// Unlike sqrt, pow drops the sign of -0 and of -infinity.
INLINE ${T}2 precise_root_$T($T a) {
    const $T root = sqrt(a == 0 || isinf(a) ? fabs(a) : a);
    return (${T}2)(root, fma(-root, root, a) / (2 * root));
}

// Take in one bit of the exponent n, unless it is the leading bit or lies above it.
INLINE ${T}2 raising_step_$T(${T}2 power, ${T}2 base, int n, int bit) {
    if (n < 2 * bit) return power;
    const ${T}2 square = precise_times_$T(power, power);
    return n & bit ? precise_times_$T(square, base) : square;
}

// For 0 <= n < 32. The steps are written out, since a loop would stop vectorisation.
INLINE $T raised_$T(${T}2 base, int n) {
    ${T}2 power = raising_step_$T(base, base, n, 8);
    power = raising_step_$T(power, base, n, 4);
    power = raising_step_$T(power, base, n, 2);
    power = raising_step_$T(power, base, n, 1);
    return n == 0 ? 1 : power.x != 0 && isfinite(power.x) ? power.x + power.y : power.x;
}
