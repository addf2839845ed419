// For a reduction in two launches. An output in one part is the result itself. Several parts go
// to `partials`, and a second kernel merges them in a fixed order.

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
