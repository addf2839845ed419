// The second launch of a reduction whose outputs are each in args.splits parts. It merges them in a
// fixed order. $write_results takes acc$X and `output`.

typedef struct {
    long outputs, splits, team_bits, $result_fields;
    $members
} finish_t;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void finish(
    $result_parameters
    const global acc_t$X *partials,
    const finish_t args
) {
    local acc_t$X shared[GROUP];
    const int team = 1 << args.team_bits;
    const int member = get_local_id(0) & (team - 1);
    const index_t output = get_global_id(0) >> args.team_bits;
    const index_t splits = output < args.outputs ? args.splits : 0;
    acc_t$X acc$X = identity$X();
    #pragma unroll FINISH_UNROLL
    for (index_t split = member; split < splits; split += team) {
        acc$X = merge$X(acc$X, partials[output * splits + split]);
    }
    acc$X = merge_team$X(acc$X, shared, member, team, 1);
    if (member == 0 && splits != 0) {
        $write_results
    }
}
