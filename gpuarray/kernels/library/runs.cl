// Runs of equal elements in a sorted table of type $T, which is dense and not empty.
// Types: integer, real, complex

// Whether a run starts or ends just before `place`, which is from 0 to `length`.
INLINE bool bounds_run_$T(long place, long length, bool equal_nan, const global $T *table) {
    const $T before = table[max(place - 1, 0L)], after = table[min(place, length - 1)];
    const bool differ = holds_nan_$T(before) ? !equal_nan : precedes_$T(before, after);
    return differ | (place == 0) | (place == length);
}
