// Integers that have the order of a sort, beside those of soft.cl. The key of a value that holds a
// NaN is above that of a real infinity.
// Types: none

INLINE long key_of_part(float a) {
    const long size = as_uint(a) & INT_MAX;
    return as_int(a) < 0 ? -size : size;
}

// By real parts first. Values with a NaN come last, as in order_complex.cl.
INLINE long key_of_pair(float2 a) {
    const int nans = 2 * (a.x != a.x) + (a.y != a.y);
    const long first = nans ? 0x7ff00000 + nans : key_of_part(a.x);
    const long second = nans == 3 ? 0 : key_of_part(nans == 1 ? a.x : a.y);
    return first * (1L << 32) + second;
}

// The bin of a key. Keys aren't evenly spaced where their values are, so the caller guesses.
INLINE long bin_of_key(const global long *edges, long count, long key, float guess) {
    const long bin = min((long)(int)fmin(fmax(guess, 0.0f), 0x1p30f), count - 1);
    if ((key < edges[0]) | (edges[count] < key)) return -1;
    if ((edges[bin] <= key) & (key < edges[bin + 1])) return bin;
    return bisect_long(edges + 1, count - 1, 1, true, key);
}
