// NumPy's arithmetic for the floating type $T. $F is the suffix of its literals.
// Types: real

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
