// What the matrix products share. The result has a stack of matrices for each split, which sums
// args.chunk steps of the depth, and its rows are dense. A job is one TILE_ROWS by TILE_COLUMNS
// tile of it. With SUBTRACTING, the product is subtracted from what is there. The operands have
// any strides, and share no element with the result. With EPILOGUE, each sum goes through an
// expression before it is stored. That may read further operands, the result among them.
//   $parameters, $buffers   those of x, which is in0, of y, which is $y, and of the further operands
//   $first_fields           their offsets, and the expression's constants
//   $last_fields            the further operands' strides
//   $epilogue, $value       the expression's function, and its call

typedef struct {
    long size, multiplier, shift;
} count_t;

typedef struct {
    count_t count;
    long x_step, y_step, result_step;
} axis_t;

typedef struct {
    long ${first_fields}result_offset;
    long rows, columns, depth;
    long x_row, x_depth, y_column, y_depth, result_row, result_split;
    long chunk, jobs, jobs_per_item;
    count_t column_tiles, row_tiles;
    axis_t batch[BATCH_AXES];  // innermost first
    $last_fields
} args_t;

// Where a tile starts in each buffer, and how much of it there is.
typedef struct {
    long x, y, result;
    long matrix, row, column;
    int rows, columns, depth;
} job_t;

INLINE long take_coordinate(private long *rest, const count_t count) {
    const long quotient = divide_index(*rest, count.multiplier, count.shift);
    const long coordinate = *rest - quotient * count.size;
    *rest = quotient;
    return coordinate;
}

INLINE job_t locate(const args_t args, long rest) {
    const long column = take_coordinate(&rest, args.column_tiles) * TILE_COLUMNS;
    const long row = take_coordinate(&rest, args.row_tiles) * TILE_ROWS;
    job_t job;
    job.matrix = rest, job.row = row, job.column = column;
    job.x = args.in0_offset + row * args.x_row;
    job.y = args.${y}_offset + column * args.y_column;
    job.result = args.result_offset + row * args.result_row + column;
    #pragma unroll
    for (int axis = 0; axis < BATCH_AXES; axis++) {
        const long coordinate = take_coordinate(&rest, args.batch[axis].count);
        job.x += coordinate * args.batch[axis].x_step;
        job.y += coordinate * args.batch[axis].y_step;
        job.result += coordinate * args.batch[axis].result_step;
    }
    const long first = rest * args.chunk;
    job.x += first * args.x_depth;
    job.y += first * args.y_depth;
    job.result += rest * args.result_split;
    job.rows = min(args.rows - row, (long)TILE_ROWS);
    job.columns = min(args.columns - column, (long)TILE_COLUMNS);
    job.depth = min(args.depth - first, args.chunk);
    return job;
}

#if EPILOGUE
$epilogue

// A place beyond the tile reads one inside it, so that no load waits for a branch. A barrier must
// therefore come before the stores.
INLINE $T through_epilogue(
    $parameters, const args_t args, const job_t job, int down, int across, $T sum
) {
    const long matrix = job.matrix, row = job.row + max(min(down, job.rows - 1), 0);
    const long column = job.column + max(min(across, job.columns - 1), 0);
    return $value;
}
#endif
