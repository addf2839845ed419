// Moves a chunk of a radix sort by one byte, for CPUs: a work-group of one walks it in order.

INLINE void place_chunk(pass_t pass, local index_t *next, local uint *shared, const args_t args) {
    for (index_t i = pass.begin; i < pass.end; i++) {
        const bits_t bits = pass.source[i];
        const index_t place = next[digit_of(key_of(bits, args), pass.byte)]++;
        if (pass.target) pass.target[place] = bits;
        if (pass.order) pass.order[place] = pass.origins ? pass.origins[i] : i;
    }
}
