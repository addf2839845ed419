// The order that sorting and selection share. Elements move as their bits, of type bits_t, and
// compare by unsigned keys, of type key_t. The dtype and the direction are arguments, so one
// program serves all the dtypes of a size.
//   $fields   the members of the argument struct, with flip and infinity among them

typedef struct {
    $fields
} args_t;

#define BYTES ((int)sizeof(bits_t))
#define SIGN ((key_t)1 << (8 * BYTES - 1))
#define RADIX 256
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// Both zeros have one key. So do all NaNs, and it is the last in either direction.
INLINE key_t key_of(bits_t bits, const args_t args) {
    const key_t flipped = bits ^ (bits_t)args.flip;
    const key_t magnitude = bits & (SIGN - 1), negative = 0 - (flipped >> (8 * BYTES - 1));
    const key_t number = SIGN + ((magnitude ^ negative) - negative);
    const key_t key = magnitude > (key_t)args.infinity ? (bits_t)-1 : number;
    return bitselect(flipped, key, 0 - (key_t)(args.infinity != 0));  // a branch would be slower
}

INLINE uint digit_of(key_t key, int byte) {
    return (uint)(key >> 8 * byte) & (RADIX - 1);
}

// Adds 1 to a counter of the work-group's, and returns its old value.
INLINE uint count_one(local uint *counter) {
#if GROUP == 1
    return (*counter)++;
#else
    return atomic_inc(counter);
#endif
}
