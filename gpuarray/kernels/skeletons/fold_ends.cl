// Folds part of the run [begin, end) of an axis into `total`, in order.
// An entry of `table` stands for 2^level elements of the axis. Of the entries that lie wholly in
// the run, this takes those outside whole groups of `group`, a power of two; the next level has
// an entry for each group.
//   $converted   `stored` as a $T
//   $combined    the fold of `total` and `value`

INLINE $T $function(
    $T total, const global $S *table, long origin, long stride,
    long begin, long end, long level, long group
) {
    const long low = (begin + (1L << level) - 1) >> level;
    const long high = end >> level;
    const long grouped_from = min(high, (low + group - 1) & -group);
    const long skipped = max(0L, (high & -group) - grouped_from);
    for (long k = low; k < high - skipped; k++) {
        const $S stored = table[origin + (k < grouped_from ? k : k + skipped) * stride];
        const $T value = $converted;
        total = $combined;
    }
    return total;
}
