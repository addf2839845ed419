// What every scan shares. Each line is scanned in args.splits parts. With several, the main
// kernel first runs with args.writing off and leaves each part's total in `partials`; `carry`
// turns these into the total of all earlier parts; and the main kernel starts again from those.
// Both passes form the same runs, so a sum doesn't jump where two parts meet.
//   $Result    the C type of the result
//   $result    C that converts `value`, of type $Concluded, to it

#ifndef OWN_RUNS
#define run_t acc_t
#define empty_run identity
#define close_run(run) (run)
#endif

// The merged accumulators of a team's earlier members; `total` gets those of all. The members sit
// `spacing` apart, and `team` is the same for the whole work-group.
INLINE acc_t scan_team(
    acc_t acc, private acc_t *total, local acc_t *shared, int member, int team, int spacing
) {
    *total = acc;
#if GROUP == 1
    return identity();
#else
    const int self = get_local_id(0);
    shared[self] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll 1
    for (int distance = 1; distance < team; distance *= 2) {
        if (member >= distance) acc = merge(shared[self - distance * spacing], acc);
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[self] = acc;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    acc = identity();
    if (member > 0) acc = shared[self - spacing];
    *total = shared[self + (team - 1 - member) * spacing];
    barrier(CLK_LOCAL_MEM_FENCE);
    return acc;
#endif
}

INLINE $Result result_of(acc_t before, run_t run) {
    const $Concluded value = conclude(merge(before, close_run(run)));
    return $result;
}

typedef struct {
    long lines, splits, team_bits;
} carry_t;

#if !LEVELS  // a single pass carries nothing
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void carry(global $Result *result, global acc_t *partials, const carry_t args) {
    local acc_t shared[GROUP];
    const int team = 1 << args.team_bits;
    const int member = get_local_id(0) & (team - 1);
    const index_t line = get_global_id(0) >> args.team_bits;
    const index_t splits = line < args.lines ? args.splits : 0;
    const index_t share = (splits + team - 1) >> args.team_bits;
    const index_t begin = line * splits + member * share;
    const index_t end = line * splits + min((member + 1) * share, splits);
    acc_t acc = identity(), total;
    for (index_t part = begin; part < end; part++) acc = merge(acc, partials[part]);
    acc = scan_team(acc, &total, shared, member, team, 1);
    for (index_t part = begin; part < end; part++) {
        const acc_t own = partials[part];
        partials[part] = acc;
        acc = merge(acc, own);
    }
}
#endif
