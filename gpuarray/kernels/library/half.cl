// float16 without cl_khr_fp16: a value is its bits, and arithmetic is done in float.
// With NATIVE_HALF the conversions are the device's own. CPU runtimes make a call of each,
// which stops vectorisation, so they get the same results from integer arithmetic.
// Types: none

INLINE float widen_half(ushort bits) {
#if NATIVE_HALF
    return vload_half(0, (const private half *)&bits);
#else
    const uint magnitude = bits & 0x7fff;
    const uint rebiased = (magnitude << 13) + (magnitude < 0x7c00 ? 112 << 23 : 224 << 23);
    const uint subnormal = as_uint((float)(int)magnitude * 0x1p-24f);
    return as_float((magnitude < 0x400 ? subnormal : rebiased) | (uint)(bits & 0x8000) << 16);
#endif
}

INLINE ushort narrow_half(float value) {
#if NATIVE_HALF
    ushort bits;
    vstore_half_rte(value, 0, (private half *)&bits);
    // Mesa 26 cancels a narrowing against the next widening, unless something stands between them.
    // Other compilers see that this sum is `bits`.
    return (bits & 0x7fff) + (bits & 0x8000);
#else
    const uint magnitude = as_uint(value) & 0x7fffffff;
    // The last place of 0.5f is 2^-24, so this sum rounds as a subnormal float16 does.
    const uint subnormal = as_uint(fabs(value) + 0.5f) - as_uint(0.5f);
    const uint normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint number = magnitude < 113 << 23 ? subnormal : min(normal, 0x7c00u);
    return (magnitude > 0x7f800000 ? 0x7e00 : number) | (as_uint(value) >> 16 & 0x8000);
#endif
}

INLINE ushort nextafter_half(ushort from, ushort towards) {
    const float a = widen_half(from);
    const float b = widen_half(towards);
    const ushort moved = a == 0 ? (towards & 0x8000) | 1 : (a < b) == (a > 0) ? from + 1 : from - 1;
    return a != a || b != b ? 0x7e00 : a == b ? towards : moved;
}

// NumPy measures towards +infinity for float16, and away from zero for the wider types.
INLINE ushort spacing_half(ushort bits) {
    const float gap = widen_half(nextafter_half(bits, 0x7c00)) - widen_half(bits);
    return bits == 0xfc00 ? 0x7e00 : narrow_half(gap);
}

// The neighbouring float with an odd last bit, unless the value is exact.
INLINE float round_to_odd(double value) {
    const float nearest = (float)value;
    const uint towards_zero = as_uint(nearest) - (fabs((double)nearest) > fabs(value));
    return as_float(towards_zero | ((double)nearest != value));
}
