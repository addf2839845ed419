// Powers by multiplication alone. Unlike pow, they are exact wherever the result can be.
// Types: real

INLINE $T monomial_$T(long exponent, $T base) {
    $T power = 1;
    for (; exponent > 0; exponent >>= 1, base *= base) {
        if (exponent & 1) power *= base;
    }
    return power;
}
