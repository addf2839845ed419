// Updates `target` at each element's place with its value, unless the place is negative.
// The places are sorted, and the first work-item of each run of equal ones takes it all, in order.
//   $update   the function of update.cl
//   $Target   the C type that it updates

$update

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Target *target,
    const args_t args
) {
    const index_t begin = get_group_id(0) * args.tile;
    const index_t end = min(begin + args.tile, args.count);
    for (index_t first = begin + get_local_id(0); first < end; first += GROUP) {
        long place, other = -1;
        $V1 value;
        if (first > 0) element(OPERANDS, first - 1, &other, &value);
        element(OPERANDS, first, &place, &value);
        if (place < 0 || place == other) continue;
        $Target total = target[place];
        index_t next = first;
        do {
            update_private(&total, value);
            if (++next == args.count) break;
            element(OPERANDS, next, &other, &value);
        } while (other == place);
        target[place] = total;
    }
}
