// Continuous distributions in the floating type $T. $F is the suffix of its literals and $TINY its
// smallest normal number. The next_ functions advance a stream; each sample_ function is an Op.
// The caller has checked the parameters, but NaN may remain, and gives NaN.
// A rejection loop gives up after hundreds of attempts, the chance of which is negligible.
// Types: real

// In [0, 1), from the leading bits: so float32 is float64 with its last bits dropped.
INLINE $T unit_fraction_$T(ulong bits) {
    return sizeof($T) == 8 ? ($T)(long)(bits >> 11) * 0x1p-53$F : ($T)(int)(bits >> 40) * 0x1p-24$F;
}

// In (0, 1). All the bits count near 0, so logarithms of it have long tails in float too.
INLINE $T inside_$T(ulong bits) {
    const $T below_one = 1 - (sizeof($T) == 8 ? 0x1p-53$F : 0x1p-24$F);
    return fmin(($T)(long)(bits >> 1 | 1) * 0x1p-63$F, below_one);
}

INLINE $T next_exponential_$T(stream_t *stream) {
    return -log(inside_$T(next_block(stream).x));
}

// Box and Muller's method.
INLINE $T next_normal_$T(stream_t *stream) {
    const ulong2 bits = next_block(stream);
    return sqrt(-2 * log(inside_$T(bits.x))) * cospi(inside_$T(bits.y));
}

// Marsaglia and Tsang's method (2000). The variate is .x * exp(.y), which may underflow for a shape
// below 1.
INLINE ${T}2 next_split_gamma_$T(stream_t *stream, $T shape) {
    const $T d = shape + (shape < 1 ? 2 / 3.0$F : -1 / 3.0$F), c = 1 / (3 * sqrt(d));
    $T y = 0;
    ulong2 bits;
    for (int attempt = 0; attempt < 200; attempt++) {
        const $T x = next_normal_$T(stream), square = x * x;
        bits = next_block(stream);
        if (c * x <= -1) continue;
        y = c * x;
        const $T u = inside_$T(bits.x);
        if (u < 1 - 0.0331$F * square * square) break;
        // 1 - v + log(v) for v = (1 + y)^3, in a form that a large shape doesn't spoil.
        if (!(log(u) >= square / 2 + d * (3 * log1p(y) - y * (3 + y * (3 + y))))) break;
    }
    const $T exponent = shape < 1 ? log(inside_$T(bits.y)) / fmax(shape, 64 * $TINY) : 0;
    return (${T}2)(shape == 0 ? 0 : d * (1 + y) * (1 + y) * (1 + y), exponent);
}

INLINE $T next_gamma_$T(stream_t *stream, $T shape) {
    const ${T}2 split = next_split_gamma_$T(stream, shape);
    return shape < 1 ? split.x * exp(split.y) : split.x;
}

// One gamma variate over another, which is in range more often than they are.
INLINE $T next_gamma_ratio_$T(stream_t *stream, $T above, $T below) {
    const ${T}2 a = next_split_gamma_$T(stream, above), b = next_split_gamma_$T(stream, below);
    return a.x / b.x * exp(a.y - b.y);
}

INLINE $T sample_random_$T(stream_t stream) {
    return unit_fraction_$T(next_block(&stream).x);
}

INLINE $T sample_uniform_$T(stream_t stream, $T low, $T high) {
    return low + (high - low) * sample_random_$T(stream);
}

INLINE $T sample_normal_$T(stream_t stream, $T loc, $T scale) {
    return loc + scale * next_normal_$T(&stream);
}

INLINE $T sample_lognormal_$T(stream_t stream, $T mean, $T sigma) {
    return exp(sample_normal_$T(stream, mean, sigma));
}

INLINE $T sample_exponential_$T(stream_t stream, $T scale) {
    return scale * next_exponential_$T(&stream);
}

// A symmetric distribution takes its sign from a bit, so that both its tails are long.
INLINE $T sample_logistic_$T(stream_t stream, $T loc, $T scale) {
    const ulong2 bits = next_block(&stream);
    const $T size = log(2 / inside_$T(bits.x) - 1);
    return loc + scale * (bits.y & 1 ? size : -size);
}

INLINE $T sample_laplace_$T(stream_t stream, $T loc, $T scale) {
    const ulong2 bits = next_block(&stream);
    const $T size = -log(inside_$T(bits.x));
    return loc + scale * (bits.y & 1 ? size : -size);
}

INLINE $T sample_standard_cauchy_$T(stream_t stream) {
    const ulong2 bits = next_block(&stream);
    return (bits.y & 1 ? 1 : -1) / tanpi(inside_$T(bits.x) / 2);
}

INLINE $T sample_gumbel_$T(stream_t stream, $T loc, $T scale) {
    return loc - scale * log(-log1p(-inside_$T(next_block(&stream).x)));
}

INLINE $T sample_rayleigh_$T(stream_t stream, $T scale) {
    return scale * sqrt(2 * next_exponential_$T(&stream));
}

INLINE $T sample_weibull_$T(stream_t stream, $T a) {
    return a == 0 ? 0 : pow(next_exponential_$T(&stream), 1 / a);
}

INLINE $T sample_pareto_$T(stream_t stream, $T a) {
    return expm1(next_exponential_$T(&stream) / a);
}

INLINE $T sample_power_$T(stream_t stream, $T a) {
    return exp(-next_exponential_$T(&stream) / a);
}

INLINE $T sample_triangular_$T(stream_t stream, $T left, $T mode, $T right) {
    const $T u = sample_random_$T(stream), width = right - left, peak = (mode - left) / width;
    return u < peak ? left + width * sqrt(u * peak) : right - width * sqrt((1 - u) * (1 - peak));
}

INLINE $T sample_gamma_$T(stream_t stream, $T shape, $T scale) {
    return scale * next_gamma_$T(&stream, shape);
}

INLINE $T sample_log_gamma_$T(stream_t stream, $T shape) {
    const ${T}2 split = next_split_gamma_$T(&stream, shape);
    return log(split.x) + split.y;
}

INLINE $T sample_beta_$T(stream_t stream, $T a, $T b) {
    return 1 / (1 + next_gamma_ratio_$T(&stream, b, a));
}

INLINE $T sample_chisquare_$T(stream_t stream, $T df) {
    return 2 * next_gamma_$T(&stream, df / 2);
}

INLINE $T sample_f_$T(stream_t stream, $T dfnum, $T dfden) {
    return next_gamma_ratio_$T(&stream, dfnum / 2, dfden / 2) * (dfden / dfnum);
}

INLINE $T sample_standard_t_$T(stream_t stream, $T df) {
    const $T normal = next_normal_$T(&stream);
    const ${T}2 split = next_split_gamma_$T(&stream, df / 2);
    return isinf(df) ? normal : normal * sqrt(df / 2 / split.x) * exp(-split.y / 2);
}

// Michael, Schucany and Haas's method (1976). The roots are the mean times and over `factor`.
INLINE $T sample_wald_$T(stream_t stream, $T mean, $T scale) {
    const $T normal = next_normal_$T(&stream), y = mean / scale * normal * normal / 2;
    const $T factor = 1 + y + sqrt(y) * sqrt(y + 2);
    return sample_random_$T(stream) * (factor + 1) < 1 ? mean * factor : mean / factor;
}

// Rejection from a wrapped Cauchy distribution, as in Best and Fisher (1979), but in terms of
// h = sin(angle / 2)^2, since a cosine would round to 1 where kappa is large.
INLINE $T sample_vonmises_$T(stream_t stream, $T mu, $T kappa) {
    const $T pi = 3.141592653589793$F;
    const $T least = (1 + 1 / (hypot(1, 2 * kappa) + 2 * kappa)) / 2;
    const $T narrowing = sqrt(least / (least + 2 * kappa));
    $T angle = 0;
    for (int attempt = 0; attempt < 200; attempt++) {
        const ulong2 bits = next_block(&stream);
        const $T t = narrowing * tanpi(inside_$T(bits.x) / 2), h = t * t / (1 + t * t);
        const $T c = least + 2 * kappa * h;
        angle = (bits.y & 1 ? 2 : -2) * atan(t);
        if (!(inside_$T(bits.y) > c * exp(1 - c))) break;
    }
    return remainder(mu + angle, 2 * pi);
}
