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

INLINE acc_t rescaled($T value) {
    const $R size = size_of(value);
    const int shift = size != 0 && isfinite(size) ? ilogb(size) : 0;
    const acc_t acc = {ldexp(value, -shift), shift};
    return acc;
}

// A scan unrolls dozens of merges, so inlining the rare paths would take seconds to compile.
NOINLINE acc_t scaled_multiply($T x, $T y) {
    const acc_t a = rescaled(x), b = rescaled(y);
    const acc_t product = {multiply(a.value, b.value), a.exponent + b.exponent};
    return product;
}

NOINLINE $T unscaled($T value, int exponent) {
    return ldexp(value, clamp(exponent, -4096, 4096));
}

INLINE acc_t merge(acc_t a, acc_t b) {
    acc_t acc = {multiply(a.value, b.value), 0};
    if (!(size_of(acc.value) >= $TINY && size_of(acc.value) <= $HUGE) && size_of(a.value) != 0) {
        acc = scaled_multiply(a.value, b.value);
    }
    acc.exponent = clamp(acc.exponent + a.exponent + b.exponent, -(1 << 29), 1 << 29);
    return acc;
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    const acc_t factor = {value, 0};
    return merge(acc, factor);
}

#if $is_real
#define ROUNDS
// For a scan; see scan_common.cl. Sizes are compared only where the exponents allow it.
INLINE acc_t between(acc_t start, acc_t end, acc_t part, acc_t whole) {
    acc_t acc = merge(start, part);
    const $R own = size_of(part.value), all = size_of(whole.value);
    const $R size = size_of(acc.value), limit = size_of(end.value);
    const bool beyond = (own <= all && size > limit) || (own >= all && size < limit);
    if (beyond && part.exponent == whole.exponent && acc.exponent == end.exponent) {
        acc.value = copysign(end.value, acc.value);
    }
    return acc;
}
#endif

INLINE $T conclude(acc_t acc) {
    return acc.exponent == 0 ? acc.value : unscaled(acc.value, acc.exponent);
}
