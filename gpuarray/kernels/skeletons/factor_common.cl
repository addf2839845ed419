// What the factorisations share: arithmetic on $T, which is real or complex, and whose parts have
// type $R. A work-group has GROUP members, perhaps only one, so they share all work in loops.

#define EACH(index, count) for (int index = get_local_id(0); index < (count); index += GROUP)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ZERO (($T)(0))

#if PARTS == 2
#define NUMBER(real) (($T)(real, 0))
#define REAL(a) ((a).x)
#define IMAG(a) ((a).y)

INLINE $T conjugated($T a) {
    return ($T)(a.x, -a.y);
}

INLINE $T product_of($T a, $T b) {
    return times_$T(a, b);
}

INLINE $T plus_product($T sum, $T a, $T b) {
    return multiply_add_$T(a, b, sum);
}

// Smith's method. It divides where NumPy takes a reciprocal, so a number over itself is one.
INLINE $T divided($T a, $T b) {
    if (fabs(b.x) < fabs(b.y)) a = ($T)(a.y, -a.x), b = ($T)(b.y, -b.x);
    if (a.x == b.x && a.y == b.y) return NUMBER(b.x / b.x);
    const $R ratio = b.y / b.x;
    return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}
#else
#define NUMBER(real) (real)
#define REAL(a) (a)
#define IMAG(a) (($R)0)
#define conjugated(a) (a)
#define product_of(a, b) ((a) * (b))
#define plus_product(sum, a, b) fma(a, b, sum)
#define divided(a, b) ((a) / (b))
#endif

INLINE $R squared_size($T a) {
    return REAL(a) * REAL(a) + IMAG(a) * IMAG(a);
}

// By which a pivot is chosen. NaN wins, so that it spreads and is not taken for a singularity.
INLINE $R weight_of($T a) {
    const $R weight = fabs(REAL(a)) + fabs(IMAG(a));
    return weight == weight ? weight : INFINITY;
}

// A zero pivot has only zeros below it.
INLINE $T as_divisor($T pivot) {
    return weight_of(pivot) == 0 ? NUMBER(($R)1) : pivot;
}
