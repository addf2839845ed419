// A work-item's BATCH elements from `first`, of an expression that gives a place and a value.
// All are loaded before any is used. Those from `end` on get a negative place.

INLINE void load_batch(
    $parameters
    const args_t args,
    index_t first,
    index_t end,
    private long *places,
    private $V1 *values
) {
    #pragma unroll
    for (int k = 0; k < BATCH; k++) {
        const index_t position = first + k * GROUP + get_local_id(0);
        $V0 place;
        element(OPERANDS, min(position, end - 1), &place, &values[k]);
        places[k] = position < end ? (long)place : -1;
    }
}
