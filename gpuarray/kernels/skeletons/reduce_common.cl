// What every reduction shares. Each output is reduced in args.splits parts. One part is the
// result itself; several go to `partials`, and a second kernel merges them in a fixed order.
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

INLINE void deliver(
    acc_t acc, global $Result *result, global acc_t *partials,
    index_t output, index_t split, const args_t args
) {
    if (args.splits == 1) {
        result[output] = result_of(acc, args.divisor);
    } else {
        partials[output * args.splits + split] = acc;
    }
}

typedef struct {
    long outputs, splits, team_bits, divisor;
} finish_t;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void finish(global $Result *result, const global acc_t *partials, const finish_t args) {
    local acc_t shared[GROUP];
    const int team = 1 << args.team_bits;
    const int member = get_local_id(0) & (team - 1);
    const index_t output = get_global_id(0) >> args.team_bits;
    const index_t splits = output < args.outputs ? args.splits : 0;
    acc_t acc = identity();
    #pragma unroll FINISH_UNROLL
    for (index_t split = member; split < splits; split += team) {
        acc = merge(acc, partials[output * splits + split]);
    }
    acc = merge_team(acc, shared, member, team, 1);
    if (member == 0 && splits != 0) result[output] = result_of(acc, args.divisor);
}
