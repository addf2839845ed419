// IEEE binary64 in integer arithmetic, for a device without it. A number is a ulong of its bits.
// Nothing here computes with floats, so it also holds where the device flushes subnormal ones.
// Types: none

INLINE ulong soft_size(ulong a) {
    return a & LONG_MAX;
}

INLINE bool soft_is_finite(ulong a) {
    return soft_size(a) < 0x7ffUL << 52;
}

INLINE bool soft_is_nan(ulong a) {
    return soft_size(a) > 0x7ffUL << 52;
}

// An infinity, or else NaN.
INLINE ulong soft_special(ulong negative, bool infinite) {
    return infinite ? negative << 63 | 0x7ffUL << 52 : 0xfffUL << 51;
}

// A finite number's size is its digits times two to the power of its unit.
INLINE ulong soft_digits(ulong a) {
    return (a & ((1UL << 52) - 1)) | (ulong)(soft_size(a) >> 52 != 0) << 52;
}

INLINE int soft_unit(ulong a) {
    return max((int)(soft_size(a) >> 52), 1) - 1075;
}

// `digits` without the last `count` of them, rounded to the nearest, and a tie to the even.
INLINE ulong soft_shortened(ulong digits, int count) {
    if (count > 64) return 0;
    const ulong kept = digits >> 1 >> (count - 1), rest = digits << (64 - count);
    return kept + (rest > (1UL << 63) - (kept & 1));
}

// The number nearest to digits * 2^unit. A caller that has dropped digits sets the last one.
INLINE ulong soft_nearest(ulong negative, ulong digits, int unit) {
    const int own = max(unit + 11 - (int)clz(digits), -1074);
    if (digits == 0) return negative << 63;
    if (own > 971) return soft_special(negative, true);
    const ulong kept = own > unit ? soft_shortened(digits, own - unit) : digits << (unit - own);
    return negative << 63 | (((ulong)(own + 1074) << 52) + kept);
}

INLINE ulong soft_of_long(long a) {
    return soft_nearest(a < 0, abs(a), 0);
}

INLINE ulong soft_of_float(float a) {
    const uint bits = as_uint(a), field = bits >> 23 & 0xff, fraction = bits & 0x7fffff;
    if (field == 0xff) return soft_special(bits >> 31, fraction == 0);
    return soft_nearest(bits >> 31, fraction | (uint)(field != 0) << 23, max((int)field, 1) - 150);
}

INLINE float soft_to_float(ulong a) {
    const int unit = soft_unit(a), own = max(unit + 29, -149);
    const ulong size = ((ulong)(own + 149) << 23) + soft_shortened(soft_digits(a), own - unit);
    const uint bits = soft_is_nan(a) ? 0x7fc00000 : (uint)min(size, 0x7f800000UL);
    return as_float(bits | (uint)(a >> 63) << 31);
}

// Towards zero. Out of range, it gives what NumPy gives on x86-64.
INLINE long soft_to_long(ulong a) {
    const int unit = soft_unit(a);
    if (unit > 10) return LONG_MIN;
    const long size = unit > 0 ? soft_digits(a) << unit : soft_digits(a) >> min(-unit, 63);
    return a >> 63 ? -size : size;
}

INLINE int soft_to_int(ulong a) {
    const long whole = soft_to_long(a);
    return whole == (int)whole ? (int)whole : INT_MIN;
}

INLINE ulong soft_to_ulong(ulong a) {
    if (a >> 63 || soft_is_nan(a) || soft_unit(a) < 11) return soft_to_long(a);
    return soft_unit(a) == 11 ? soft_digits(a) << 11 : 0;
}

// An integer in the order of a sort. Both zeros have one key, and all NaNs the last.
INLINE long soft_key(ulong a) {
    return soft_is_nan(a) ? LONG_MAX : a >> 63 ? -(long)soft_size(a) : (long)a;
}

INLINE bool soft_less(ulong a, ulong b) {
    return (soft_key(a) < soft_key(b)) & !soft_is_nan(b);
}

INLINE bool soft_less_equal(ulong a, ulong b) {
    return (soft_key(a) <= soft_key(b)) & !soft_is_nan(b);
}

INLINE bool soft_equal(ulong a, ulong b) {
    return (soft_key(a) == soft_key(b)) & !soft_is_nan(b);
}

INLINE ulong soft_floor(ulong a) {
    if (soft_unit(a) >= 0) return a;
    const int count = min(-soft_unit(a), 63);
    const ulong whole = soft_digits(a) >> count, inexact = whole << count != soft_digits(a);
    return soft_nearest(a >> 63, whole + (inexact & a >> 63), 0);
}

INLINE ulong soft_rint(ulong a) {
    if (soft_unit(a) >= 0) return a;
    return soft_nearest(a >> 63, soft_shortened(soft_digits(a), -soft_unit(a)), 0);
}

// The exponent that frexp gives for a whole number.
INLINE int soft_exponent(ulong a) {
    return soft_size(a) == 0 ? 0 : soft_unit(a) + 53;
}

INLINE ulong soft_add(ulong a, ulong b) {
    const bool ordered = soft_size(a) >= soft_size(b);
    const ulong major = ordered ? a : b, minor = ordered ? b : a;
    if (!soft_is_finite(major)) return (a ^ b) == 1UL << 63 ? soft_special(0, false) : major;
    const int gap = min(soft_unit(major) - soft_unit(minor), 63);
    const ulong high = soft_digits(major) << 10, full = soft_digits(minor) << 10;
    const ulong low = full >> gap | (full >> gap << gap != full);
    const ulong digits = (a ^ b) >> 63 ? high - low : high + low;
    return soft_nearest((digits == 0 ? a & b : major) >> 63, digits, soft_unit(major) - 10);
}

INLINE ulong soft_multiply(ulong a, ulong b) {
    const ulong negative = (a ^ b) >> 63;
    if (!soft_is_finite(a) || !soft_is_finite(b)) {
        const bool defined = !soft_is_nan(a) && !soft_is_nan(b) && soft_size(a) && soft_size(b);
        return soft_special(negative, defined);
    }
    const int a_shift = clz(soft_digits(a)), b_shift = clz(soft_digits(b));
    const ulong x = soft_digits(a) << a_shift, y = soft_digits(b) << b_shift;
    const int unit = soft_unit(a) - a_shift + soft_unit(b) - b_shift + 64;
    return soft_nearest(negative, mul_hi(x, y) | (x * y != 0), unit);
}

// Long division, to three more digits than the result has.
INLINE ulong soft_divide(ulong a, ulong b) {
    const ulong negative = (a ^ b) >> 63;
    if (!soft_is_finite(a) || soft_is_nan(b) || soft_size(b) == 0) {
        return soft_special(negative, !soft_is_nan(a) && soft_is_finite(b) && soft_size(a));
    }
    if (!soft_is_finite(b)) return negative << 63;
    const int a_shift = clz(soft_digits(a)) - 11, b_shift = clz(soft_digits(b)) - 11;
    const ulong divisor = soft_digits(b) << b_shift;
    ulong rest = soft_digits(a) << a_shift, digits = 0;
    #pragma unroll 1
    for (int place = 0; place < 57; place++) {
        const bool fits = rest >= divisor;
        digits = digits << 1 | fits;
        rest = (fits ? rest - divisor : rest) << 1;
    }
    const int unit = soft_unit(a) - a_shift - soft_unit(b) + b_shift - 56;
    return soft_nearest(negative, digits | (rest != 0), unit);
}
