// Multiplies real or complex values of type $T with an exponent of their own. Otherwise a part
// could overflow although the whole doesn't, and turn an earlier 0 into NaN.
// $product is C for the operands a and b, and $size for the larger part of a.

typedef struct {
    $T value;
    int exponent;
} acc_t;

INLINE acc_t identity(void) {
    const acc_t one = {$one, 0};
    return one;
}

INLINE $T multiply($T a, $T b) {
    return $product;
}

INLINE $R size_of($T a) {
    return $size;
}

static acc_t rescaled(acc_t acc) {
    const $R size = size_of(acc.value);
    const int shift = size != 0 && isfinite(size) ? ilogb(size) : 0;
    acc.value = ldexp(acc.value, -shift);
    acc.exponent += shift;
    return acc;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    $T value = multiply(a.value, b.value);
    if (!(size_of(value) >= $TINY && size_of(value) <= $HUGE) && size_of(a.value) != 0) {
        a = rescaled(a);
        b = rescaled(b);
        value = multiply(a.value, b.value);
    }
    const acc_t merged = {value, clamp(a.exponent + b.exponent, -(1 << 29), 1 << 29)};
    return merged;
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    const acc_t factor = {value, 0};
    return merge(acc, factor);
}

INLINE $T conclude(acc_t acc) {
    if (acc.exponent == 0) return acc.value;
    return ldexp(acc.value, clamp(acc.exponent, -4096, 4096));
}
