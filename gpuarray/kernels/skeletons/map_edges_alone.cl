// A kernel of nothing but edges. $edges runs them.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    const args_t args
) {
    index_t group = get_group_id(0);
    $edges
}
