// Replaces lines of `target` by their running fold, for a function that isn't associative.
// Each element's value is the place where a line starts, and one work-item walks that line.
//   $combined   the fold of `total` and `value`

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $T *target,
    const args_t args
) {
    const index_t begin = get_group_id(0) * args.tile;
    const index_t end = min(begin + args.tile, args.count);
    for (index_t line = begin + get_local_id(0); line < end; line += GROUP) {
        long place;
        element(OPERANDS, line, &place);
        $T total = target[place];
        for (long k = 1; k < args.line_length; k++) {
            place += args.line_stride;
            const $T value = target[place];
            total = $combined;
            target[place] = total;
        }
    }
}
