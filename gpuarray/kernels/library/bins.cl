// The bins between `count` + 1 rising edges of type $T. Each holds its lower edge, and the last
// holds its upper edge too.
// Types: integer, real

// Roughly high - low, which may not fit an integer $T.
INLINE float gap_$T($T low, $T high) {
    return ($T)0.5f != 0 ? (float)(high - low) : (float)(($U)high - ($U)low);
}

// The bin of `value`, or -1. Even edges spare nearly every value a search, but only comparisons
// with the edges decide.
INLINE long bin_$T(const global $T *edges, long count, $T value) {
    const $T low = edges[0], high = edges[count];
    const float scale = native_divide((float)count, gap_$T(low, high));
    const float guess = fmin(fmax(gap_$T(low, value) * scale, 0.0f), 0x1p30f);
    const long bin = min((long)(int)guess, count - 1);
    if (precedes_$T(value, low) | precedes_$T(high, value)) return -1;
    if ((edges[bin] <= value) & (value < edges[bin + 1])) return bin;
    return bisect_$T(edges + 1, count - 1, 1, true, value);
}
