// Sums the rows of a compressed sparse matrix, in order, for each column of x. A term is a value
// times the element of x that its index names; or, without WEIGHTED, the element of x at its own
// place. A work-group takes one tile of whole rows, with at most CAPACITY terms. It reads them
// evenly, whatever the rows' lengths, into local memory. A tile's four numbers are its first row, the
// row after its last, and where their terms start. With PLACED, `places` says where each sum goes.

#define BUNCH 8  // loads that are under way together
#define SLOT(term) ((term) + (GROUP > 1 ? (term) / 16 : 0))  // so that even rows use all banks

typedef struct {
    long tiles, starts, places, indices, values, x, sums;
    long x_row, x_column, columns;
} args_t;

INLINE $T term_of($S stored, $T element) {
    const $V value = $converted;
    return $term;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum_sparse_rows(
    const global long *tiles, const global $I *starts, const global $I *places,
    const global $I *indices, const global $S *values, const global $T *x, global $T *sums,
    const args_t args
) {
    local $T terms[SLOT(CAPACITY)];
    const long number = group_number(GROUP), tile = args.columns == 1 ? number : number / args.columns;
    const long column = number - tile * args.columns;
    tiles += args.tiles + 4 * tile;
    const long first_row = tiles[0], first = tiles[2];
    const uint self = get_local_id(0), rows = tiles[1] - first_row, count = tiles[3] - first;
    starts += args.starts + first_row;
    indices += args.indices + first;
    values += args.values + first;
    x += args.x + column * args.x_column;
    for (uint base = self; base < count; base += GROUP * BUNCH) {
        $I found[BUNCH];
        $S stored[BUNCH];
        $T elements[BUNCH];
        #pragma unroll
        for (uint n = 0; n < BUNCH; n++) {
            const uint term = min(base + n * GROUP, count - 1);
            found[n] = WEIGHTED ? indices[term] : first + term;
            if (WEIGHTED) stored[n] = values[term];
        }
        #pragma unroll
        for (uint n = 0; n < BUNCH; n++) elements[n] = x[found[n] * args.x_row];
        #pragma unroll
        for (uint n = 0; n < BUNCH; n++) {
            const uint term = base + n * GROUP;
            if (term < count) terms[SLOT(term)] = WEIGHTED ? term_of(stored[n], elements[n]) : elements[n];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = self; row < rows; row += GROUP) {
        const uint start = starts[row] - first, end = starts[row + 1] - first;
        const long place = PLACED ? places[args.places + first_row + row] : first_row + row;
        $T sum = ($T)(0);
        #pragma unroll 4
        for (uint term = start; term < end; term++) sum += terms[SLOT(term)];
        sums[args.sums + place * args.columns + column] = sum;
    }
}
