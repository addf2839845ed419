// Reduction for GPUs. A team of work-items shares each output, and takes its args.count elements in
// packs of LANES. The host places the teams so that neighbouring work-items read neighbouring
// memory: a team's members are adjacent for rows, and the teams themselves for columns.
//   $locate_output   splits `rest` into the output's coordinates
//   $passes          a reduce_gpu_pass.cl for each pass over the elements, with what follows it

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global acc_t$X *partials,
#if ONE_LAUNCH
    global int *tickets,
#endif
    const args_t args
) {
    $shared
    const int team = 1 << args.team_bits;
    const int teams = GROUP >> args.team_bits;
    const int spacing = args.columns ? teams : 1;
    const int self = get_local_id(0);
    const int member = args.columns ? self / teams : self & (team - 1);
    const int slot = args.columns ? self & (teams - 1) : self >> args.team_bits;
    index_t split = (index_t)group_number(GROUP) / (index_t)args.batches;
    const index_t batch = group_number(GROUP) - split * args.batches;
    const index_t output = batch * teams + slot;
    const bool real = output < args.outputs, leads = member == 0 && real;
    const index_t length = args.length, count = args.count;
    const index_t end = real ? min((split + 1) * args.chunk, args.items) : 0;
    // Elements that the first pack lacks, so that the later ones are aligned.
    const index_t head = (args.phase + output * args.skew) & args.head_mask;
    index_t rest = real ? output : 0;
    $locate_output
    $passes
}
