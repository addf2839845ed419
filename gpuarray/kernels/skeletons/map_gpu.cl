// Element-wise kernel for GPUs: each work-item computes one pack of LANES elements of one row.
// Operands may have any strides and alignment. An output may be an input, element for element,
// but overlaps nothing otherwise. The grid is args.packs packs per row, over the `row` axes.
// BAND neighbouring work-items take the same pack of neighbouring rows, for a transposed operand.
//   $edges          map_edges_first.cl, if the kernel has any
//   $locate_row     splits `rest` into `pack` and the row's coordinates, and moves the pointers
//   $head           elements that the row's first pack lacks, so that the later ones are aligned
//   $scattered      whether some output's pack at `first` is strided or misaligned
//   $load_packs, $compute_lane, $store_packs    a pack from `first`, `spacing` apart; k is the lane
//   $compute_element                            element i alone

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    const args_t args
) {
    // A driver may compute get_global_id in 32 bits.
    index_t group = group_number(GROUP);
    $edges
    index_t rest = group * GROUP + (index_t)get_local_id(0);
    if (BAND > 1) {
        const index_t packs = args.packs, quotient = rest / BAND;
        const index_t band = divide_index(quotient, args.packs_multiplier, args.packs_shift);
        rest = quotient + (band * (BAND - 1) + rest % BAND) * packs;
    }
    if (rest >= (index_t)args.items) return;
    const index_t length = args.length;
    $locate_row
    index_t first = pack * LANES - ($head);
    // Where an output's packs can't be stored whole, neighbouring work-items take neighbouring
    // elements instead, so that their stores coalesce.
    const index_t block = first - pack % SPREAD * LANES;
    const bool spread = LANES > 1 && ($scattered) && block >= 0 && block + SPREAD * LANES <= length;
    const int spacing = spread ? SPREAD : 1;
    if (spread) first = block + pack % SPREAD;
    if (LANES == 1 || spread || (first >= 0 && first + LANES <= length)) {
        $load_packs
        #pragma unroll
        for (int k = 0; k < LANES; k++) {
            $compute_lane
        }
        $store_packs
    } else {
        #pragma unroll 1
        for (index_t i = max(first, (index_t)0); i < min(first + LANES, length); i++) {
            $compute_element
        }
    }
}
