// Matrix product for GPUs. A team of DOWN by ACROSS work-items does one job, and a work-group
// holds TEAMS teams, so small matrices fill it too. A team moves STEP steps of the depth at a time
// through local memory, and fetches the next while it multiplies. Each member keeps OWN_ROWS
// neighbouring rows by OWN_COLUMNS columns, ACROSS apart, in registers. X_DEEP and Y_DEEP say
// that the depth is the operand's inner axis, along which neighbouring members then fetch.
// All these numbers are powers of two.

#define TEAM (DOWN * ACROSS)
#define OWN_ROWS (TILE_ROWS / DOWN)
#define OWN_COLUMNS (TILE_COLUMNS / ACROSS)
#define RUN (OWN_COLUMNS < PACK ? OWN_COLUMNS : PACK)
#define SHARE(lines) (((lines) * STEP + TEAM - 1) / TEAM)

INLINE $T multiply_add($T a, $T b, $T sum) {
#if PARTS == 2
    return multiply_add_$T(a, b, sum);
#else
    return MULTIPLY_ADD(a, b, sum);
#endif
}

// Element e of a slab of `lines` rows of x or columns of y, by STEP steps of the depth.
INLINE int line_of(uint e, uint lines, bool deep) {
    return deep ? e / STEP : e % lines;
}

INLINE int step_of(uint e, uint lines, bool deep) {
    return deep ? e % STEP : e / lines;
}

// A member's share of a slab, with zeros beyond the matrix. Its element n is n * TEAM + member.
// The two terms share no bits, so their positions add, and the first is known when compiling.
INLINE void fetch(
    private $T *share, const global $T *buffer, long start, long line_stride, long step_stride,
    int lines_left, int steps_left, uint member, uint lines, bool deep, int count
) {
    const int own_line = line_of(member, lines, deep), own_step = step_of(member, lines, deep);
    start += own_line * line_stride + own_step * step_stride;
    if (lines * STEP >= TEAM && lines_left == lines && steps_left >= STEP) {
        #pragma unroll
        for (int n = 0; n < count; n++) {
            const int line = line_of(n * TEAM, lines, deep), step = step_of(n * TEAM, lines, deep);
            share[n] = buffer[start + (line * line_stride + step * step_stride)];
        }
        return;
    }
    #pragma unroll
    for (int n = 0; n < count; n++) {
        const int line = line_of(n * TEAM, lines, deep), step = step_of(n * TEAM, lines, deep);
        share[n] = ($T)(0);
        if (line < lines_left - own_line && step < min(steps_left, STEP) - own_step) {
            share[n] = buffer[start + (line * line_stride + step * step_stride)];
        }
    }
}

// Puts RUN of a member's columns side by side, so that it reads them in one access.
INLINE int place_of(uint across, uint own) {
    return (own / RUN * ACROSS + across) * RUN + own % RUN;
}

kernel __attribute__((reqd_work_group_size(TEAMS * TEAM, 1, 1)))
void matrix_product($parameters, global $T *result, const args_t args) {
    const global $T *x = (const global $T *)in0, *y = (const global $T *)$y;
    // The padding spreads the steps of one line over the banks.
    local $T xs[STEP][TEAMS * TILE_ROWS + PACK] __attribute__((aligned(16)));
    local $T ys[STEP][TEAMS * TILE_COLUMNS + PACK] __attribute__((aligned(16)));
    const uint self = get_local_id(0);
    const uint team = TEAMS == 1 ? 0 : self / TEAM, member = self % TEAM;
#if DOWN == 16 && ACROSS == 16
    // A warp covers a block, so that it reads few rows and few columns.
    const uint down = member % 2 + member / 16 % 2 * 2 + member / 64 * 4;
    const uint across = member / 2 % 8 + member / 32 % 2 * 8;
#else
    const uint down = member / ACROSS, across = member % ACROSS;
#endif
    const long number = (long)group_number(TEAMS * TEAM) * TEAMS + team;
    job_t job = locate(args, min(number, args.jobs - 1));
    if (number >= args.jobs) job.rows = job.columns = 0;  // it must still reach the barriers

    $T sums[OWN_ROWS][OWN_COLUMNS];
    #pragma unroll
    for (int i = 0; i < OWN_ROWS; i++) {
        #pragma unroll
        for (int j = 0; j < OWN_COLUMNS; j++) sums[i][j] = ($T)(0);
    }
    $T x_share[SHARE(TILE_ROWS)], y_share[SHARE(TILE_COLUMNS)];
    const int chunk = args.chunk;
    #pragma unroll 1
    for (int next = 0;; next += STEP) {
        fetch(
            x_share, x, job.x + next * args.x_depth, args.x_row, args.x_depth,
            job.rows, job.depth - next, member, TILE_ROWS, X_DEEP, SHARE(TILE_ROWS)
        );
        fetch(
            y_share, y, job.y + next * args.y_depth, args.y_column, args.y_depth,
            job.columns, job.depth - next, member, TILE_COLUMNS, Y_DEEP, SHARE(TILE_COLUMNS)
        );
        if (next > 0) {
            #pragma unroll
            for (int step = 0; step < STEP; step++) {
                $T a[OWN_ROWS], b[OWN_COLUMNS];
                #pragma unroll
                for (int i = 0; i < OWN_ROWS; i++) {
                    a[i] = xs[step][team * TILE_ROWS + down * OWN_ROWS + i];
                }
                #pragma unroll
                for (int j = 0; j < OWN_COLUMNS; j++) {
                    b[j] = ys[step][team * TILE_COLUMNS + place_of(across, j)];
                }
                #pragma unroll
                for (int i = 0; i < OWN_ROWS; i++) {
                    #pragma unroll
                    for (int j = 0; j < OWN_COLUMNS; j++) {
                        sums[i][j] = multiply_add(a[i], b[j], sums[i][j]);
                    }
                }
            }
        }
        if (next >= chunk) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int n = 0; n < SHARE(TILE_ROWS); n++) {
            const uint e = n * TEAM + member, row = line_of(e, TILE_ROWS, X_DEEP);
            if (e < TILE_ROWS * STEP) {
                xs[step_of(e, TILE_ROWS, X_DEEP)][team * TILE_ROWS + row] = x_share[n];
            }
        }
        #pragma unroll
        for (int n = 0; n < SHARE(TILE_COLUMNS); n++) {
            const uint e = n * TEAM + member, column = line_of(e, TILE_COLUMNS, Y_DEEP);
            // This is place_of in two parts. LLVM can make the whole a bit reversal, which
            // Oclgrind lacks.
            const uint run = team * TILE_COLUMNS + place_of(0, column / ACROSS);
            const int place = mad24(column % ACROSS, (uint)RUN, run);
            if (e < TILE_COLUMNS * STEP) {
                ys[step_of(e, TILE_COLUMNS, Y_DEEP)][place] = y_share[n];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#if EPILOGUE
    #pragma unroll
    for (int n = 0; n < OWN_ROWS * OWN_COLUMNS; n++) {
        const int i = n / OWN_COLUMNS, j = n % OWN_COLUMNS;
        const int row = down * OWN_ROWS + i, column = j * ACROSS + across;
        sums[i][j] = through_epilogue($buffers, args, job, row, column, sums[i][j]);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    // The loads all come first, so that they wait for memory together.
    #pragma unroll
    for (int storing = !SUBTRACTING; storing < 2; storing++) {
        #pragma unroll
        for (int n = 0; n < OWN_ROWS * OWN_COLUMNS; n++) {
            const int i = n / OWN_COLUMNS, j = n % OWN_COLUMNS;
            const int row = down * OWN_ROWS + i, column = j * ACROSS + across;
            const long place = job.result + row * args.result_row + column;
            if (row >= job.rows || column >= job.columns) continue;
            if (storing) result[place] = sums[i][j];
            else sums[i][j] = result[place] - sums[i][j];
        }
    }
}
