// What every scan shares. Each line is scanned in args.splits parts. With several, the main
// kernel first runs with args.writing off and leaves each part's total in `parts`; `carry` adds the
// line's values at both ends of each; and the main kernel runs again, with the same steps.
//   $Result    the C type of the result
//   $result    C that converts `value`, of type $Concluded, to it
// Where merges round, two routes to one value could differ, and a sum of weights could step down.
// So a span's total is always its own last running value, and the values within a span are found
// by functions that are monotonic and that meet their neighbours' at the span's ends:
//   merge(start, part)      where the next span starts at merge(start, whole);
//   extended(total, lost, part)      the same for a long chain, if the reducer COMPENSATES: `lost`
//                           is what `total` lacks, and lost_in gives the next;
//   between(start, end, part, whole)      where `end` came by another route, if the reducer ROUNDS:
//                           merge(start, part), but never past `end`, and `end` if part is whole.

#ifndef ROUNDS
#define between(start, end, part, whole) merge(start, part)
#endif
#ifndef COMPENSATES
#define extended(total, lost, part) merge(total, part)
#define lost_in(total, lost, part) (lost)
#endif

typedef struct {
    acc_t whole, start, end;
} part_t;

// The running value after this member of a team. `start` gets the one before it, and `total` the
// team's last. The members sit `spacing` apart, and `team` is the same for the whole work-group.
INLINE acc_t scan_team(
    acc_t acc,
    private acc_t *start,
    private acc_t *total,
    local acc_t *shared,
    int member,
    int team,
    int spacing
) {
    *start = identity();
    *total = acc;
#if GROUP > 1
    const int self = get_local_id(0);
    shared[self] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    // In each step, the second half of a block takes in the last value of the first.
    #pragma unroll 1
    for (int half_size = 1; half_size < team; half_size *= 2) {
        if (member & half_size) {
            acc = merge(shared[self - ((member & (half_size - 1)) + 1) * spacing], acc);
            shared[self] = acc;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (member > 0) *start = shared[self - spacing];
    *total = shared[self + (team - 1 - member) * spacing];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return acc;
}

INLINE $Result result_of(acc_t acc) {
    const $Concluded value = conclude(acc);
    return $result;
}

typedef struct {
    long lines, splits, team_bits;
} carry_t;

#if !LEVELS  // a single pass carries nothing
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void carry(global $Result *result, global part_t *parts, const carry_t args) {
    local acc_t shared[GROUP];
    const int team = 1 << args.team_bits;
    const int member = get_local_id(0) & (team - 1);
    const index_t line = get_global_id(0) >> args.team_bits;
    const index_t splits = line < args.lines ? args.splits : 0;
    const index_t share = (splits + team - 1) >> args.team_bits;
    const index_t first = line * splits + member * share;
    const index_t last = line * splits + min((member + 1) * share, splits);
    acc_t whole = identity(), lost = identity(), start, total;
    for (index_t part = first; part < last; part++) {
        const acc_t own = parts[part].whole, next = extended(whole, lost, own);
        lost = lost_in(whole, lost, own);
        parts[part].end = whole = next;
    }
    const acc_t end = scan_team(whole, &start, &total, shared, member, team, 1);
    acc_t edge = start;
    for (index_t part = first; part < last; part++) {
        parts[part].start = edge;
        parts[part].end = edge = between(start, end, parts[part].end, whole);
    }
}
#endif
