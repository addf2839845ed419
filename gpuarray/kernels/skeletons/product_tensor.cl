// Matrix product on tensor cores, of elements of type $S into sums of type $T, which are stored as
// $O by $narrowed, two in a $pair. A work-group of DOWN by ACROSS warps does one job. It moves
// slabs of STEP steps of the depth through local memory, in packs of 16 bytes, and fetches the next
// while it multiplies. X_DEEP and Y_DEEP say that the depth is the operand's inner axis, which a
// slab keeps. X_PITCH and Y_PITCH spread its runs over the banks.

#define GROUP_SIZE (32 * DOWN * ACROSS)
#define OWN_ROWS (TILE_ROWS / DOWN / 16)  // in fragments
#define OWN_COLUMNS (TILE_COLUMNS / ACROSS / 16)
#define SHARE(lines) ((lines) * STEP / PACK / GROUP_SIZE)
#define X_SLAB ((X_DEEP ? TILE_ROWS : STEP) * X_PITCH)
#define Y_SLAB ((Y_DEEP ? TILE_COLUMNS : STEP) * Y_PITCH)

typedef union {
    uint4 words;
    $S elements[PACK];
} pack_t;

// A member's packs of a slab, with zeros beyond the matrix. The slab has `runs` of `length` elements.
INLINE void fetch(
    private uint4 *share, const global $S *start, long run_stride, long stride,
    int runs_left, int length_left, int runs, int length
) {
    const uint packs = length / PACK, apart = GROUP_SIZE / packs;
    const int run = (uint)get_local_id(0) / packs, place = (uint)get_local_id(0) % packs * PACK;
    const bool packed = stride == 1 && run_stride % PACK == 0 && (size_t)start % 16 == 0;
    start += run * run_stride + place * stride;
    if (packed && runs_left >= runs && length_left >= length) {
        #pragma unroll
        for (int n = 0; n < runs / apart; n++) {
            share[n] = *(const global uint4 *)(start + n * apart * run_stride);
        }
        return;
    }
    #pragma unroll
    for (int n = 0; n < runs / apart; n++) {
        const global $S *first = start + n * apart * run_stride;
        const int count = run + n * (int)apart < runs_left ? length_left - place : 0;
        pack_t pack;
        if (PACK > 2 && packed && count >= PACK) {
            pack.words = *(const global uint4 *)first;
        } else {
            #pragma unroll
            for (int e = 0; e < PACK; e++) pack.elements[e] = e < count ? first[e * stride] : ($S)(0);
        }
        share[n] = pack.words;
    }
}

INLINE void fetch_lines(
    private uint4 *share, const global $S *start, long line_stride, long step_stride,
    int lines_left, int steps_left, int lines, bool deep
) {
    if (deep) fetch(share, start, line_stride, step_stride, lines_left, steps_left, lines, STEP);
    else fetch(share, start, step_stride, line_stride, steps_left, lines_left, STEP, lines);
}

INLINE void put(local uint4 *slab, const private uint4 *share, int lines, bool deep, int pitch) {
    const uint packs = (deep ? STEP : lines) / PACK, self = get_local_id(0);
    #pragma unroll
    for (int n = 0; n < SHARE(lines); n++) {
        slab[(self / packs + n * (GROUP_SIZE / packs)) * (pitch / PACK) + self % packs] = share[n];
    }
}

typedef $pair pair_t;

INLINE $O stored($T sum) {
    return $narrowed;
}

// A member has two pairs of neighbours in a fragment of rows and a half fragment of columns.
#define FOR_EACH_PAIR(action) \
    _Pragma("unroll") for (int i = 0; i < OWN_ROWS; i++) \
    _Pragma("unroll") for (int j = 0; j < 2 * OWN_COLUMNS; j++) \
    _Pragma("unroll") for (int e = 0; e < 4; e += 2) { \
        const int row = first_row + i * 16 + e * 4 + lane / 4; \
        const int column = first_column + j * 8 + lane % 4 * 2; \
        const int inside = row < job.rows ? job.columns - column : 0; \
        global $O *place = result + (job.result + row * args.result_row + column); \
        private $T *own = sums[i][j] + e; \
        action \
    }

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
void tensor_product($parameters, global $O *result, const args_t args) {
    const global $S *x = (const global $S *)in0, *y = (const global $S *)$y;
    local uint4 slabs[SLABS][(X_SLAB + Y_SLAB) / PACK];
    const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
    const int first_row = warp / ACROSS * OWN_ROWS * 16;
    const int first_column = warp % ACROSS * OWN_COLUMNS * 16;
    const job_t job = locate(args, group_number(GROUP_SIZE));

    $T sums[OWN_ROWS][2 * OWN_COLUMNS][4];
    FOR_EACH_PAIR(own[0] = own[1] = ($T)(0);)
    uint4 x_share[SHARE(TILE_ROWS)], y_share[SHARE(TILE_COLUMNS)];
    uint turn = 0;
    #pragma unroll 1
    for (int next = 0;; next += STEP) {
        if (next < job.depth) {
            fetch_lines(
                x_share, x + (job.x + next * args.x_depth), args.x_row, args.x_depth,
                job.rows, job.depth - next, TILE_ROWS, X_DEEP
            );
            fetch_lines(
                y_share, y + (job.y + next * args.y_depth), args.y_column, args.y_depth,
                job.columns, job.depth - next, TILE_COLUMNS, Y_DEEP
            );
        }
        if (next > 0) {
            const local $S *xs = (const local $S *)slabs[turn], *ys = xs + X_SLAB;
            #pragma unroll
            for (int step = 0; step < STEP; step += FRAGMENT_STEPS) {
                fragment_t a, b[OWN_COLUMNS];
                #pragma unroll
                for (int j = 0; j < OWN_COLUMNS; j++) {
                    load_fragment(b[j], ys, lane, first_column + j * 16, step, Y_DEEP, Y_PITCH);
                }
                #pragma unroll
                for (int i = 0; i < OWN_ROWS; i++) {
                    load_fragment(a, xs, lane, first_row + i * 16, step, X_DEEP, X_PITCH);
                    #pragma unroll
                    for (int j = 0; j < 2 * OWN_COLUMNS; j++) {
                        multiply_fragments(sums[i][j], a, b[j / 2], j % 2);
                    }
                }
            }
        }
        if (next >= job.depth) break;
#if SLABS == 1
        barrier(CLK_LOCAL_MEM_FENCE);
#else
        turn ^= 1;
#endif
        put(slabs[turn], x_share, TILE_ROWS, X_DEEP, X_PITCH);
        put(slabs[turn] + X_SLAB / PACK, y_share, TILE_COLUMNS, Y_DEEP, Y_PITCH);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#if EPILOGUE
    FOR_EACH_PAIR(
        own[0] = through_epilogue($buffers, args, job, row, column, own[0]);
        own[1] = through_epilogue($buffers, args, job, row, column + 1, own[1]);
    )
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    if (job.rows == TILE_ROWS && job.columns == TILE_COLUMNS && (job.result | args.result_row) % 2 == 0) {
        if (SUBTRACTING) FOR_EACH_PAIR(
            const pair_t pair = *(global pair_t *)place;
            own[0] = pair.lo - own[0];
            own[1] = pair.hi - own[1];
        )
        FOR_EACH_PAIR(*(global pair_t *)place = (pair_t)(stored(own[0]), stored(own[1]));)
    } else {
        if (SUBTRACTING) FOR_EACH_PAIR(
            if (inside > 0) own[0] = place[0] - own[0];
            if (inside > 1) own[1] = place[1] - own[1];
        )
        FOR_EACH_PAIR(
            if (inside > 0) place[0] = stored(own[0]);
            if (inside > 1) place[1] = stored(own[1]);
        )
    }
}
