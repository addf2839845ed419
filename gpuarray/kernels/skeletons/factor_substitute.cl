// Solves with a triangle of at most WIDTH rows, in place, for COLUMNS right-hand sides in each
// work-group. All columns are dense. FORWARD takes the lower triangle with ones on its diagonal,
// and first makes the moves of factor_panel.cl. Otherwise it takes the upper one.

typedef struct {
    long triangle, sides, moves;
    long step, pitch, width, count, groups;
} args_t;

KERNEL substitute(
    const global $T *triangle, global $T *sides, const global int *moves, const args_t args
) {
    local $T entries[WIDTH][WIDTH], unknowns[COLUMNS][WIDTH], displaced[COLUMNS][WIDTH];
    const long matrix = group_number(GROUP) / args.groups;
    const long first = (group_number(GROUP) - matrix * args.groups) * COLUMNS;
    const int width = args.width, places = min(args.count - first, (long)COLUMNS) * WIDTH;
    triangle += args.triangle + matrix * args.step;
    sides += args.sides + matrix * args.step + first * args.pitch;
    moves += args.moves + matrix * 2 * WIDTH;
    #pragma unroll 4
    EACH(e, width * WIDTH) {
        const int column = e / WIDTH, row = e % WIDTH;
        if (row < width) entries[column][row] = triangle[column * args.pitch + row];
    }
    EACH(e, places) {
        const int column = e / WIDTH, row = e % WIDTH;
        if (row >= width) continue;
        const global $T *own = sides + column * args.pitch;
        const $T top = own[row];
        unknowns[column][row] = FORWARD ? own[moves[2 * row]] : top;
        displaced[column][row] = top;
    }
    MEET();
    // Going back, each turn also divides the next unknown, and the first turn does only that.
    for (int turn = 0; turn < width - FORWARD; turn++) {
        const int j = FORWARD ? turn : width - turn;
        EACH(e, places) {
            const int column = e / WIDTH, row = e % WIDTH;
            if (FORWARD ? row > j && row < width : row < j) {
                $T value = unknowns[column][row];
                if (j < width) value -= product_of(entries[j][row], unknowns[column][j]);
                if (!FORWARD && row == j - 1) value = divided(value, entries[row][row]);
                unknowns[column][row] = value;
            }
        }
        MEET();
    }
    EACH(e, places) {
        const int column = e / WIDTH, row = e % WIDTH;
        if (row >= width) continue;
        global $T *own = sides + column * args.pitch;
        own[row] = unknowns[column][row];
        if (FORWARD && moves[2 * row + 1] >= width) own[moves[2 * row + 1]] = displaced[column][row];
    }
}
