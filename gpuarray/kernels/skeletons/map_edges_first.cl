// The first args.edge_groups work-groups run the edges, by $calls. $takers work-items in each share
// their elements. Edges that depend on each other have one work-group, and a barrier between them.

if (group < (index_t)args.edge_groups) {
    const index_t step = args.edge_groups * $takers;
    const index_t first = get_local_id(0) < $takers ? group * $takers + get_local_id(0) : args.beyond;
    $calls
    return;
}
group -= args.edge_groups;
