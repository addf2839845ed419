// Reduction for CPUs, along rows. Each work-group reduces one part of one output.
//   $locate_output   splits `rest` into the output's coordinates
//   $passes          a reduce_cpu_rows_pass.cl for each pass over the elements, with what follows it

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global acc_t$X *partials,
    const args_t args
) {
    $shared
    const index_t output = get_group_id(0) / args.splits;
    const index_t split = get_group_id(0) - output * args.splits;
    const index_t self = get_local_id(0);
    const index_t last_item = min((split + 1) * args.chunk, args.items);
    const bool leads = self == 0;
    index_t rest = output;
    $locate_output
    $passes
}
