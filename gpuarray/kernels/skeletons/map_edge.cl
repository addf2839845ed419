// A small element-wise write that rides in another kernel. Its elements are in C order.
//   $locate_row        splits `rest` into `pack`, its place in a row, and moves the pointers there
//   $compute_element   element i

INLINE void $name(
    $parameters
    const args_t args, index_t first, index_t step
) {
    #pragma unroll 1
    for (index_t item = first; item < (index_t)args.count; item += step) {
        index_t rest = item;
        $locate_row
        const index_t i = pack;
        $compute_element
    }
}
