// NVIDIA's matrix instructions, for elements of type $S and sums of type $T. The 32 members of a
// warp call these together. A fragment is 16 rows of x or columns of y, by FRAGMENT_STEPS steps of
// the depth, in the members' registers. A slab has `pitch` elements for each of its lines if it is
// `deep`, and else for each step.

#if PACK == 8
typedef uint fragment_t[4];

INLINE void load_fragment(
    private fragment_t own, const local $S *slab, uint lane, int line, int step, bool deep, int pitch
) {
    const uint lines = line + lane / 8 % 2 * 8, steps = step + lane / 16 * 8;
    slab += deep ? (lines + lane % 8) * pitch + steps : (steps + lane % 8) * pitch + lines;
    if (deep) {
        asm volatile(
            "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(own[0]), "=r"(own[1]), "=r"(own[2]), "=r"(own[3])
            : "r"((uint)(size_t)slab) : "memory"
        );
    } else {
        asm volatile(
            "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(own[0]), "=r"(own[1]), "=r"(own[2]), "=r"(own[3])
            : "r"((uint)(size_t)slab) : "memory"
        );
    }
}

// Adds the product of a with the first or the second eight columns of b.
INLINE void multiply_fragments(
    private $T *sums, const private fragment_t a, const private fragment_t b, int second
) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[second]), "r"(b[second + 2])
    );
}
#else
typedef $S fragment_t[4];

// A member takes two neighbouring steps, where the instruction has them four apart. Both operands
// do, so that only reorders the sum.
INLINE void load_fragment(
    private fragment_t own, const local $S *slab, uint lane, int line, int step, bool deep, int pitch
) {
    #pragma unroll
    for (int n = 0; n < 2; n++) {
        const uint own_line = line + lane / 4 + n * 8, own_step = step + lane % 4 * 2;
        const uint place = deep ? own_line * pitch + own_step : own_step * pitch + own_line;
#if PACK == 2
        if (deep) {
            const double2 pair = *(const local double2 *)(slab + place);
            own[n] = pair.x;
            own[n + 2] = pair.y;
            continue;
        }
#endif
        own[n] = slab[place];
        own[n + 2] = slab[place + (deep ? 1 : pitch)];
    }
}

INLINE double4 multiply_reals(double4 sums, double4 a, double b0, double b1) {
    double s0 = sums.s0, s1 = sums.s1, s2 = sums.s2, s3 = sums.s3;
#if PARTS == 2  // where two short instructions are the quicker
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(s0), "+d"(s1), "+d"(s2), "+d"(s3) : "d"(a.s0), "d"(a.s1), "d"(b0)
    );
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(s0), "+d"(s1), "+d"(s2), "+d"(s3) : "d"(a.s2), "d"(a.s3), "d"(b1)
    );
#else
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(s0), "+d"(s1), "+d"(s2), "+d"(s3)
        : "d"(a.s0), "d"(a.s1), "d"(a.s2), "d"(a.s3), "d"(b0), "d"(b1)
    );
#endif
    return (double4)(s0, s1, s2, s3);
}

INLINE void multiply_fragments(
    private $T *sums, const private fragment_t a, const private fragment_t b, int second
) {
    const $T b0 = b[second], b1 = b[second + 2];
#if PARTS == 1
    const double4 before = (double4)(sums[0], sums[1], sums[2], sums[3]);
    const double4 after = multiply_reals(before, (double4)(a[0], a[1], a[2], a[3]), b0, b1);
    sums[0] = after.s0, sums[1] = after.s1, sums[2] = after.s2, sums[3] = after.s3;
#else
    const double4 ax = (double4)(a[0].x, a[1].x, a[2].x, a[3].x);
    const double4 ay = (double4)(a[0].y, a[1].y, a[2].y, a[3].y);
    double4 x = (double4)(sums[0].x, sums[1].x, sums[2].x, sums[3].x);
    double4 y = (double4)(sums[0].y, sums[1].y, sums[2].y, sums[3].y);
    x = multiply_reals(x, ax, b0.x, b1.x);
    y = multiply_reals(y, ax, b0.y, b1.y);
    x = multiply_reals(x, ay, -b0.y, -b1.y);
    y = multiply_reals(y, ay, b0.x, b1.x);
    sums[0] = ($T)(x.s0, y.s0), sums[1] = ($T)(x.s1, y.s1);
    sums[2] = ($T)(x.s2, y.s2), sums[3] = ($T)(x.s3, y.s3);
#endif
}
#endif
