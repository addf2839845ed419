// Scan for GPUs. A team of work-items shares each line, placed as in a reduction, and walks it in
// tiles of DEPTH packs for each member. Neighbouring members take neighbouring packs, so memory
// is coalesced; the packs' totals change hands in local memory, so that a member scans DEPTH
// consecutive ones and the team scans only once for a tile. Operands may have any strides and
// alignment, and the output overlaps none of the inputs. With LEVELS, there is one line, and each
// work-group takes one tile of it, as scan_chain.cl describes.
//   $locate_line     splits `rest` into the line's coordinates
//   $locate_row      splits `rest` into `pack`, `row` and its coordinates, and moves the pointers
//   $head            elements that the row's first pack lacks, so that the later ones are aligned
//   $declare_packs, $load_packs    pack j of each input, from `first`
//   $aligned, $load_whole          whether such packs, if inside the row, are single accesses,
//                                  and those accesses
//   $lane            the value of its lane k, which is element i
//   $step            the output's step

// Rows of `shared` are padded, so that neighbouring packs' totals go to different banks.
#define PITCH (GROUP + 16 / DEPTH)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global part_t *parts,
    const args_t args
) {
    local acc_t shared[DEPTH * PITCH];
#ifdef ROUNDS
    local acc_t ends[DEPTH * PITCH];
#endif
    const int self = get_local_id(0);
#if LEVELS
    local acc_t found[GROUP];
    local int ticket;
    if (self == 0) ticket = atomic_inc((global int *)parts);
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool writing = true, active = true;
    const int team = GROUP, spacing = 1, member = self;
    const index_t line = 0, split = ticket;
#else
    const bool writing = args.writing;
    const int team = 1 << args.team_bits;
    const int teams = GROUP >> args.team_bits;
    const int spacing = args.columns ? teams : 1;
    const int member = args.columns ? self / teams : self & (team - 1);
    const int slot = args.columns ? self & (teams - 1) : self >> args.team_bits;
    // The first pass goes backwards, and so leaves in the cache what the second reads first.
    const index_t group = writing ? get_group_id(0) : get_num_groups(0) - 1 - get_group_id(0);
    const index_t split = group / (index_t)args.batches;
    const index_t wanted_line = (group - split * (index_t)args.batches) * teams + slot;
    const bool active = wanted_line < args.lines;
    const index_t line = active ? wanted_line : args.lines - 1;
#endif
    const index_t length = args.length;
    const index_t end = min((split + 1) * args.chunk, args.items);
    index_t rest = line;
    $locate_line
    acc_t carried = identity(), lost = identity();
    for (index_t tile = split * args.chunk; tile < end; tile += DEPTH * team) {
        // All loads come before any use, so that they are in flight together.
        $declare_packs
        bool whole = false;
        if (ONE_ROW) {
            rest = tile + member;
            $locate_row
            const index_t first = pack * LANES - ($head);
            whole = first >= 0 && first + ((DEPTH - 1) * team + 1) * LANES <= length && $aligned;
            if (whole) {
                #pragma unroll
                for (int j = 0; j < DEPTH; j++) {
                    $load_whole
                }
            }
        }
        if (!whole) {
            #pragma unroll
            for (int j = 0; j < DEPTH; j++) {
                rest = min(tile + j * team + member, end - 1);
                $locate_row
                const index_t first = pack * LANES - ($head);
                $load_packs
            }
        }
        acc_t runs[DEPTH][LANES];
        #pragma unroll
        for (int j = 0; j < DEPTH; j++) {
            const index_t item = tile + j * team + member;
            rest = min(item, end - 1);
            $locate_row
            const index_t first = pack * LANES - ($head);
            acc_t run = identity();
            #pragma unroll
            for (int k = 0; k < LANES; k++) {
                const index_t i = clamp(first + k, (index_t)0, length - 1);
                if (item < end && i == first + k) run = include(run, $lane, i);
                runs[j][k] = run;
            }
        }
        int cells[DEPTH];
        #pragma unroll
        for (int j = 0; j < DEPTH; j++) {
            const uint place = j * team + member;
            cells[j] = place % DEPTH * PITCH + self + ((int)(place / DEPTH) - member) * spacing;
            shared[cells[j]] = runs[j][LANES - 1];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const acc_t first_total = shared[self];
        acc_t own = first_total, start, total;
        #pragma unroll
        for (int j = 1; j < DEPTH; j++) own = merge(own, shared[j * PITCH + self]);
        acc_t finish = scan_team(own, &start, &total, shared, member, team, spacing);
#if LEVELS
        look_back(total, (global ulong *)parts, args.splits, split, found);
        start = after_earlier_tiles(start, found);
        finish = after_earlier_tiles(finish, found);
#else
        start = extended(carried, lost, start);
        finish = extended(carried, lost, finish);
        const acc_t next = extended(carried, lost, total);
        lost = lost_in(carried, lost, total);
        carried = next;
        if (!writing) continue;
        if (args.splits > 1) {
            const global part_t *part = parts + line * args.splits + split;
            start = between(part->start, part->end, start, part->whole);
            finish = between(part->start, part->end, finish, part->whole);
        }
#endif
        acc_t acc = first_total, edge = start;
        #pragma unroll
        for (int j = 0; j < DEPTH; j++) {
            if (j > 0) acc = merge(acc, shared[j * PITCH + self]);
            shared[j * PITCH + self] = edge;
            edge = between(start, finish, acc, own);
#ifdef ROUNDS
            ends[j * PITCH + self] = edge;
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int j = 0; j < DEPTH; j++) {
            rest = tile + j * team + member;
            if (active && rest < end) {
                $locate_row
                const acc_t before = shared[cells[j]];
#ifdef ROUNDS
                const acc_t after = ends[cells[j]];
#endif
                pack_$Result results;
                #pragma unroll
                for (int k = 0; k < LANES; k++) {
                    results.lane[k] =
                        result_of(between(before, after, runs[j][k], runs[j][LANES - 1]));
                }
                store_within_$Result(out0, $step, pack * LANES - ($head), length, results);
            }
        }
        if (LEVELS) break;
        rejoin();
    }
    if (!writing && active && member == 0) parts[line * args.splits + split].whole = carried;
}
