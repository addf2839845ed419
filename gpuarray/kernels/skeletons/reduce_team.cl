// What the reducer whose names end in $X needs to be shared by work-items.

// Merges the accumulators of each team of work-items, which sit `spacing` apart, into its
// member 0. `team` is a power of two, the same for the whole work-group.
INLINE acc_t$X merge_team$X(acc_t$X acc, local acc_t$X *shared, int member, int team, int spacing) {
#if GROUP > 1
    const int self = get_local_id(0);
    #pragma unroll 1
    for (int distance = team / 2; distance > 0; distance /= 2) {
        if (member >= distance && member < 2 * distance) shared[self] = acc;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < distance) acc = merge$X(acc, shared[self + distance * spacing]);
        rejoin();
    }
#endif
    return acc;
}

// Gives all of a team the accumulator of its member 0, which is the work-item `leader`.
INLINE acc_t$X tell_team$X(acc_t$X acc, local acc_t$X *shared, int leader) {
    if (get_local_id(0) == leader) shared[leader] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[leader];
}
