// Random bits from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and integers from them.
// Each draw has a key, and each of its elements a position: a stream of 2^64 blocks of its own.
// Types: none

typedef struct {
    ulong key;
    long position;  // the first two words of the counter
    ulong block;    // the last two
} stream_t;

INLINE stream_t open_stream(ulong key, long position) {
    const stream_t stream = {key, position, 0};
    return stream;
}

// 128 bits, with the output's first two words in .x.
INLINE ulong2 philox(ulong key, ulong position, ulong block) {
    uint a = position, b = position >> 32, c = block, d = block >> 32;
    uint low_key = key, high_key = key >> 32;
    #pragma unroll
    for (int round = 0; round < 10; round++) {
        const ulong first = (ulong)a * 0xD2511F53u, second = (ulong)c * 0xCD9E8D57u;
        a = (uint)(second >> 32) ^ b ^ low_key;
        b = (uint)second;
        c = (uint)(first >> 32) ^ d ^ high_key;
        d = (uint)first;
        low_key += 0x9E3779B9u;
        high_key += 0xBB67AE85u;
    }
    return (ulong2)(upsample(b, a), upsample(d, c));
}

INLINE ulong2 next_block(stream_t *stream) {
    return philox(stream->key, stream->position, stream->block++);
}

// From 0 to `most` inclusive: the whole part of a 128-bit fraction times their number. No value's
// chance differs from another's by more than 2^-64 of itself, so nothing need be rejected.
INLINE ulong next_integer(stream_t *stream, ulong most) {
    const ulong2 bits = next_block(stream);
    const ulong count = most + 1, rest = bits.x * count;
    const ulong carry = rest + mul_hi(bits.y, count) < rest;
    return count == 0 ? bits.x : mul_hi(bits.x, count) + carry;
}

INLINE ulong sample_integers(stream_t stream, ulong low, ulong high) {
    return low + next_integer(&stream, high - low);
}

// Where `index` goes in a random permutation of `count` items, which takes 10 positions. It is a
// Feistel network on a square of `side` rows that holds the items: each round adds to one
// coordinate a random function of the other. A result beyond the items goes through again, which
// ends because the network permutes the square, and `index` is an item.
INLINE long sample_permutation(stream_t stream, long index, ulong count, ulong side) {
    ulong row = index / side, column = index % side;
    do {
        #pragma unroll 1
        for (int round = 0; round < 10; round++) {
            const ulong bits = philox(stream.key, stream.position + round, column).x;
            const ulong sum = row + mul_hi(bits, side);
            row = column;
            column = sum < side ? sum : sum - side;
        }
    } while (row * side + column >= count);
    return row * side + column;
}
