// In a reduction of two launches, an output in one part is the result itself. Several parts go to
// `partials`, for reduce_finish.cl. $write_results takes acc$X and `output`.

if (leads && args.splits == 1) {
    $write_results
} else if (leads) {
    partials[output * args.splits + split] = acc$X;
}
