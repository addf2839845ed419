// Searches of a sorted table of `length` elements of type $T, which lie `step` apart.
// Types: integer, real, complex

// How many elements precede `value`, or with `right` don't follow it. The number of steps depends
// on the length alone, so work-items stay together.
INLINE long bisect_$T(const global $T *table, long length, long step, bool right, $T value) {
    long low = 0;
    for (long left = length; left > 0; left /= 2) {
        const long skipped = left - left / 2;
        const $T met = table[(low + skipped - 1) * step];
        low += (right ? !precedes_$T(value, met) : precedes_$T(met, value)) ? skipped : 0;
    }
    return low;
}
