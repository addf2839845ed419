// Element-wise kernel for GPUs: each work-item computes one pack of LANES elements of one row.
// Operands may have any strides and alignment. An output may be an input, element for element,
// but overlaps nothing otherwise. The grid is args.packs packs per row, over the `row` axes.
//   $locate_row     splits `rest` into `pack` and the row's coordinates, and moves the pointers
//   $head           elements that the row's first pack lacks, so that the later ones are aligned
//   $load_packs, $compute_lane, $store_packs    a whole pack from `first`; the lane is k
//   $compute_element                            element i alone

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    const args_t args
) {
    if (get_global_id(0) >= args.items) return;
    const index_t length = args.length;
    index_t rest = get_global_id(0);
    $locate_row
    const index_t first = pack * LANES - ($head);
    if (LANES == 1 || (first >= 0 && first + LANES <= length)) {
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
