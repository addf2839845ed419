// An expression's values at one position, in C order, of operands with any strides.
//   $results      a pointer for each value
//   $locate_row   splits `rest` into `pack` (the place in the row) and the row's coordinates, and
//                 moves the pointers

INLINE void element(
    $parameters
    const args_t args,
    index_t rest,
    $results
) {
    $locate_row
    const index_t i = pack;
    compute($arguments);
}
