// Scan for CPUs: each work-item scans one part of args.batch lines, in runs of RUN elements.
// Where the lines are neighbours in memory, args.width of them advance together, so that a cache
// line is fetched once. Operands may have any strides, and the output overlaps none of the inputs.
//   $locate_line   splits `rest` into the line's coordinates
//   $locate_row    splits `rest` into `pack` (the run), `row` and its coordinates, and moves the
//                  pointers
//   $element       the value of element i
//   $step          the output's step

kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void $name(
    $parameters
    global part_t *parts,
    const args_t args
) {
    acc_t totals[STRIP], losses[STRIP];
    const index_t split = get_group_id(0) / args.batches;
    const index_t batch = get_group_id(0) - split * args.batches;
    const index_t last_line = min((batch + 1) * args.batch, args.lines);
    const index_t last_item = min((split + 1) * args.chunk, args.items);
    for (index_t strip = batch * args.batch; strip < last_line; strip += args.width) {
        const index_t width = min(args.width, last_line - strip);
        for (index_t column = 0; column < width; column++) {
            totals[column] = losses[column] = identity();
        }
        for (index_t item = split * args.chunk; item < last_item; item++) {
            for (index_t column = 0; column < width; column++) {
                index_t rest = strip + column;
                $locate_line
                rest = item;
                $locate_row
                const index_t end = min((pack + 1) * RUN, args.length);
                const acc_t total = totals[column], lost = losses[column];
                acc_t run = identity();
                if (!args.writing) {
#ifdef ROUNDS
                    // Intel's compiler would reorder the sum, which must match the second pass.
                    #pragma clang loop vectorize(disable)
#endif
                    for (index_t i = pack * RUN; i < end; i++) run = include(run, $element, i);
                } else {
                    const global part_t *part = parts + (strip + column) * args.splits + split;
                    const bool alone = args.splits == 1;
                    acc_t start = identity(), finish = identity(), whole = identity();
                    if (!alone) start = part->start, finish = part->end, whole = part->whole;
                    for (index_t i = pack * RUN; i < end; i++) {
                        run = include(run, $element, i);
                        acc_t acc = extended(total, lost, run);
                        if (!alone) acc = between(start, finish, acc, whole);
                        out0[i * $step] = result_of(acc);
                    }
                }
                totals[column] = extended(total, lost, run);
                losses[column] = lost_in(total, lost, run);
            }
        }
        for (index_t column = 0; column < width && !args.writing; column++) {
            parts[(strip + column) * args.splits + split].whole = totals[column];
        }
    }
}
