// For a reduction in one launch. The work-groups that share a batch of outputs form families of
// up to `fan` siblings. Each leaves its totals in `partials` and draws a ticket, and the one that
// draws the last merges them all and stands for the family one level up. So no work-group waits,
// and the order of the merges doesn't depend on timing.
//
// The device must show one work-group's stores to another, between two fences.
// `tickets` holds zeros before and after the kernel.

INLINE void fence_device(void) {
#if PTX
    asm volatile("membar.gl;" ::: "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

// Whether the other `siblings` have all been here. Their stores can then be read.
INLINE bool is_last(volatile global int *ticket, int siblings, local int *answer) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        fence_device();
        *answer = siblings == 1 || atomic_inc(ticket) == siblings - 1;
        if (*answer) {
            if (siblings > 1) *ticket = 0;
            fence_device();
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *answer;
}
