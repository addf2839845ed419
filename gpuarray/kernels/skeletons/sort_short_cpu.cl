// Stable sort of rows of at most ITEMS elements, for CPUs. A work-group of one takes args.batch
// rows. An element's place is the number of those that precede it, which vectors of type keys_t
// count for 8 at once without a branch. The arrays are dense, of shape
// (outer, args.length, args.inner).

GROUP_KERNEL sort_short(
    const global bits_t *input, global bits_t *values, global index_t *order, const args_t args
) {
    const int length = args.length;
    const long inner = args.inner;
    const global bits_t *source = input + args.offset;
    const long last_row = min((long)(get_group_id(0) + 1) * args.batch, args.rows);
    key_t keys[ITEMS] = {0}, places[8];
    for (long row = get_group_id(0) * args.batch; row < last_row; row++) {
        const long outer = divide_index(row, args.inner_multiplier, args.inner_shift);
        const long start = row + outer * inner * (length - 1);
        for (int i = 0; i < length; i++) keys[i] = key_of(source[start + i * inner], args);
        for (int first = 0; first < length; first += 8) {
            const int last = min(first + 8, length);
            const keys_t own = vload8(0, keys + first), lane = (keys_t)(0, 1, 2, 3, 4, 5, 6, 7);
            keys_t place = 0;
            // A comparison of vectors gives -1 where it holds. Oclgrind gets its negation wrong.
            for (int j = 0; j < first; j++) place += abs(keys[j] <= own);
            for (int j = first; j < last; j++) {
                place += abs((keys[j] < own) | ((keys[j] == own) & ((key_t)(j - first) < lane)));
            }
            for (int j = last; j < length; j++) place += abs(keys[j] < own);
            vstore8(place, 0, places);
            for (int i = first; i < last; i++) {
                const long target = start + places[i - first] * inner;
                if (args.wants_values) values[target] = source[start + i * inner];
                if (args.wants_order) order[target] = i;
            }
        }
    }
}
