// Interpolation in tables of type $T.
// Types: real

// The broken line through `length` points whose `xs` rise, or `left` and `right` beyond its ends.
INLINE $T interpolate_$T(
    const global $T *xs, const global $T *ys, long length, $T left, $T right, $T x
) {
    if (x < xs[0]) return left;
    if (x > xs[length - 1]) return right;
    if (length == 1) return ys[0];
    long low = 0;
    for (long rest = length - 1; rest > 1; rest -= rest / 2) {
        low += xs[low + rest / 2] <= x ? rest / 2 : 0;
    }
    const $T x0 = xs[low], x1 = xs[low + 1], y0 = ys[low], y1 = ys[low + 1];
    if (x != x || x == x0 || x == x1) return x == x1 ? y1 : x == x0 ? y0 : x;
    // An infinite end gives NaN from its own side, but may give a number from the other.
    const $T slope = (y1 - y0) / (x1 - x0);
    const $T forwards = slope * (x - x0) + y0, backwards = slope * (x - x1) + y1;
    return forwards == forwards ? forwards : backwards != backwards && y0 == y1 ? y0 : backwards;
}
