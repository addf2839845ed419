// Matrix product for CPUs. A work-item does args.jobs_per_item jobs. It copies a panel of y, STEP
// steps of the depth by VECTORS vectors of LANES parts of type $R, which stays in the first cache
// while the tile's rows of x, in the second, pass over it. The sums of OWN_ROWS rows are in
// registers. A complex row is two real ones: the panel times x's real parts, and times its
// imaginary parts.

#define WIDTH (VECTORS * LANES / PARTS)

typedef $R$lanes vector_t;

typedef union {
    vector_t vectors[VECTORS];
    $T elements[WIDTH];
} line_t;

INLINE void copy_panel(
    private line_t *panel, const global $T *y, const args_t args, int steps, int width
) {
    for (int step = 0; step < steps; step++, y += args.y_depth) {
        if (width == WIDTH && args.y_column == 1) {
            #pragma unroll
            for (int v = 0; v < VECTORS; v++) {
                panel[step].vectors[v] = vload$lanes(v, (const global $R *)y);
            }
        } else {
            #pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                panel[step].elements[j] = j < width ? y[j * args.y_column] : ($T)(0);
            }
        }
    }
}

// Writes the first `width` elements of a row, or adds to them. `sums` has a line for each part.
INLINE void deliver(global $T *row, const private line_t *sums, int width, bool adding) {
    if (PARTS == 1 && width == WIDTH) {
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) {
            const vector_t before = adding ? vload$lanes(v, (global $R *)row) : (vector_t)(0);
            const vector_t sum = sums->vectors[v];
            vstore$lanes(SUBTRACTING ? before - sum : before + sum, v, (global $R *)row);
        }
        return;
    }
    #pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        $T sum = sums[0].elements[j];
#if PARTS == 2
        sum += ($T)(-sums[1].elements[j].y, sums[1].elements[j].x);
#endif
        if (j < width) row[j] = SUBTRACTING ? row[j] - sum : adding ? row[j] + sum : sum;
    }
}

INLINE void multiply_rows(
    global $T *result, const global $T *x, const private line_t *panel, const args_t args,
    int steps, int rows, int width, bool adding
) {
    vector_t sums[OWN_ROWS * PARTS][VECTORS];
    long starts[OWN_ROWS * PARTS];
    #pragma unroll
    for (int i = 0; i < OWN_ROWS * PARTS; i++) {
        starts[i] = min(i / PARTS, rows - 1) * args.x_row * PARTS + i % PARTS;
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) sums[i][v] = (vector_t)(0);
    }
    #pragma unroll 1
    for (int step = 0; step < steps; step++, x += args.x_depth) {
        #pragma unroll
        for (int i = 0; i < OWN_ROWS * PARTS; i++) {
            const vector_t a = (vector_t)(((const global $R *)x)[starts[i]]);
            #pragma unroll
            for (int v = 0; v < VECTORS; v++) {
                sums[i][v] = MULTIPLY_ADD(a, panel[step].vectors[v], sums[i][v]);
            }
        }
    }
    #pragma unroll
    for (int i = 0; i < OWN_ROWS; i++) {
        line_t lines[PARTS];
        #pragma unroll
        for (int n = 0; n < PARTS * VECTORS; n++) {
            lines[n / VECTORS].vectors[n % VECTORS] = sums[i * PARTS + n / VECTORS][n % VECTORS];
        }
        if (i < rows) deliver(result + i * args.result_row, lines, width, adding);
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(vector_t)))
void matrix_product($parameters, global $T *result, const args_t args) {
    const global $T *x = (const global $T *)in0, *y = (const global $T *)$y;
    line_t panel[STEP];
    const long first = get_group_id(0) * args.jobs_per_item;
    for (long number = first; number < min(first + args.jobs_per_item, args.jobs); number++) {
        const job_t job = locate(args, number);
        for (int done = 0; done < job.depth; done += STEP) {
            const int steps = min(STEP, job.depth - done);
            for (int column = 0; column < job.columns; column += WIDTH) {
                const int width = min(WIDTH, job.columns - column);
                const long corner = job.y + done * args.y_depth + column * args.y_column;
                copy_panel(panel, y + corner, args, steps, width);
                for (int row = 0; row < job.rows; row += OWN_ROWS) {
                    multiply_rows(
                        result + (job.result + row * args.result_row + column),
                        x + (job.x + row * args.x_row + done * args.x_depth),
                        panel, args, steps, job.rows - row, width, SUBTRACTING || done > 0
                    );
                }
            }
        }
    }
}
