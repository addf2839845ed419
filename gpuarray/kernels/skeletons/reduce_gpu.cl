// Reduction for GPUs. A team of work-items shares each output, and reads its elements in packs
// of LANES along the innermost reduced axis. The host places the teams so that neighbouring
// work-items read neighbouring memory: a team's members are adjacent for rows, and the teams
// themselves for columns. Operands may have any strides and alignment.
//   $locate_output   splits `rest` into the output's coordinates
//   $locate_row      splits `rest` into `pack`, `row` and its coordinates, and moves the pointers
//   $head            elements that the row's first pack lacks, so that the later ones are aligned
//   $load_packs      a whole pack from `first`
//   $lane, $element  the value of its lane k, and of element i alone
//   $store_packs     the pack of each value that is stored on the way; an element stores its own

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Result *result,
    global acc_t *partials,
#if ONE_LAUNCH
    global int *tickets,
#endif
    const args_t args
) {
    local acc_t shared[GROUP];
    const int team = 1 << args.team_bits;
    const int teams = GROUP >> args.team_bits;
    const int spacing = args.columns ? teams : 1;
    const int self = get_local_id(0);
    const int member = args.columns ? self / teams : self & (team - 1);
    const int slot = args.columns ? self & (teams - 1) : self >> args.team_bits;
    index_t split = (index_t)group_number(GROUP) / (index_t)args.batches;
    const index_t batch = group_number(GROUP) - split * args.batches;
    const index_t output = batch * teams + slot;
    const index_t length = args.length;
    const index_t end = output < args.outputs ? min((split + 1) * args.chunk, args.items) : 0;
    index_t rest = output < args.outputs ? output : 0;
    $locate_output
    acc_t acc = identity();
    for (index_t item = split * args.chunk + member; item < end;) {
        run_t run = empty_run();
        #pragma unroll 1
        for (int count = 0; count < RUN / LANES && item < end; count++, item += team) {
            rest = item;
            $locate_row
            const index_t first = pack * LANES - ($head);
            if (LANES == 1 || (first >= 0 && first + LANES <= length)) {
                $load_packs
                #pragma unroll
                for (int k = 0; k < LANES; k++) {
                    run = include(run, $lane, row * length + first + k);
                }
                $store_packs
            } else {
                #pragma unroll 1
                for (index_t i = max(first, (index_t)0); i < min(first + LANES, length); i++) {
                    run = include(run, $element, row * length + i);
                }
            }
        }
        acc = merge(acc, close_run(run));
    }
    const bool real = output < args.outputs;
#if ONE_LAUNCH
    local int answer;
    const int splits = args.splits, fan = team * FAN_PER_MEMBER;
    partials += real ? output * splits : 0;
    #pragma unroll 1
    for (int apart = 1;; apart *= fan) {
        acc = merge_team(acc, shared, member, team, spacing);
        if (apart >= splits) break;
        if (member == 0 && real) partials[split] = acc;
        split &= -(apart * fan);
        const int siblings = min(fan, ((splits - (int)split - 1) >> (31 - clz(apart))) + 1);
        // No other family has its second sibling in this place.
        if (!is_last(tickets + batch * splits + split + apart, siblings, &answer)) return;
        acc = identity();
        #pragma unroll 1
        for (int k = member; real && k < siblings; k += team) {
            acc = merge(acc, partials[split + k * apart]);
        }
    }
    if (member == 0 && real) result[output] = result_of(acc, args.divisor);
#else
    acc = merge_team(acc, shared, member, team, spacing);
    if (member == 0 && real) deliver(acc, result, partials, output, split, args);
#endif
}
