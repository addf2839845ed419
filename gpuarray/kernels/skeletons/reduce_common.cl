// What every reduction shares. Each output is reduced in args.splits parts, which
// reduce_finish.cl or reduce_tree.cl then merges.
//   $Result    the C type of the result
//   $scaled    C for `value`, given the reducer's `total` and the `divisor`
//   $result    C that converts `value`, of type $Concluded, to it

#ifndef OWN_RUNS
#define run_t acc_t
#define empty_run identity
#define close_run(run) (run)
#endif

// Merges the accumulators of each team of work-items, which sit `spacing` apart, into its
// member 0. `team` is a power of two, the same for the whole work-group.
INLINE acc_t merge_team(acc_t acc, local acc_t *shared, int member, int team, int spacing) {
#if GROUP > 1
    const int self = get_local_id(0);
    #pragma unroll 1
    for (int distance = team / 2; distance > 0; distance /= 2) {
        if (member >= distance && member < 2 * distance) shared[self] = acc;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < distance) acc = merge(acc, shared[self + distance * spacing]);
        rejoin();
    }
#endif
    return acc;
}

INLINE $Result result_of(acc_t acc, long divisor) {
    const $Concluded total = conclude(acc), value = $scaled;
    return $result;
}
