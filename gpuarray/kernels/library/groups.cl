// Work-groups.
// Types: none

// Ends the body of a loop that has barriers, if work-items can take different branches after the
// last one. PoCL's compiler for CPUs may otherwise send them all down the first work-item's branch.
INLINE void rejoin(void) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// The work-group's number in a kernel that may be launched in pieces, each with a global offset.
INLINE size_t group_number(size_t group_size) {
    return get_global_offset(0) / group_size + get_group_id(0);
}
