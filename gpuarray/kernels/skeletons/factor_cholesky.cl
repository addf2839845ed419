// Cholesky's factor of a panel of at most WIDTH columns, whose rows are dense, into an array with the
// same strides. Each work-group factorises the triangle at the top for itself, along with WIDTH
// rows below it. The diagonal gets a zero where the matrix is not positive definite.

typedef struct {
    long panel, factor;
    long step, pitch, rows, width, groups;
} args_t;

KERNEL cholesky_panel(const global $T *panel, global $T *restrict factor, const args_t args) {
    local $T held[2 * WIDTH][WIDTH + 1];
    local $R roots[WIDTH];
    const long matrix = group_number(GROUP) / args.groups;
    const long skipped = (group_number(GROUP) - matrix * args.groups) * WIDTH;
    const int width = args.width, rows = min(args.rows - skipped, (long)(width + WIDTH));
    panel += args.panel + matrix * args.step;
    factor += args.factor + matrix * args.step;
    #pragma unroll 8
    EACH(e, rows * WIDTH) {
        const int row = e / WIDTH, column = e % WIDTH;
        const long place = (row < width ? row : row + skipped) * args.pitch + column;
        if (column < width) held[row][column] = panel[place];
    }
    MEET();
    for (int j = 0; j < width; j++) {
        EACH(row, rows) {
            if (row < j) continue;
            $T sum = ZERO;
            $R squares = 0;
            #pragma unroll 8
            for (int k = 0; k < j; k++) {
                sum = plus_product(sum, held[row][k], conjugated(held[j][k]));
                squares += squared_size(held[j][k]);
            }
            const $R rest = REAL(held[j][j]) - squares, root = rest <= 0 ? 0 : sqrt(rest);
            if (row == j) roots[j] = root;
            else held[row][j] = (held[row][j] - sum) / root;
        }
        MEET();
    }
    EACH(e, rows * WIDTH) {
        const int row = e / WIDTH, column = e % WIDTH;
        const long place = (row < width ? row : row + skipped) * args.pitch + column;
        if (column < width && (row >= width || (!skipped && column <= row))) {
            factor[place] = row == column ? NUMBER(roots[row]) : held[row][column];
        }
    }
}
