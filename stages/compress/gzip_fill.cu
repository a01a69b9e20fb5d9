// Writes the members, one block a tile. Each byte of the output is written once, by one block.
#include "compress/gzip.cuh"
#include "core/tile_scan.cuh"

namespace
{

constexpr int threads = SL_TILE_THREADS;
constexpr int thread_bytes = 32; // of input, in a round
constexpr int round_bytes = threads * thread_bytes;
constexpr int stage_vectors = (128 + GZIP_HEAD_BITS + round_bytes * GZIP_LONGEST_CODE) / 128 + 2;

// ---- Coded chunks -------------------------------------------------------------------------------

// The bits on their way out. They gather in shared memory, whose vectors line up with those of the
// output. All threads hold the same values.
struct stage {
    uint4 *vectors; // zero from `fill` on
    uint8_t *out;   // where the first vector goes
    int foreign;    // the bytes at its start that are another block's
    int fill;       // in bits

    __device__ uint32_t *word_at(int bit) const
    {
        return reinterpret_cast<uint32_t *>(vectors) + unsigned(bit) / 32;
    }

    __device__ void put(int bit, uint32_t bits) const
    {
        atomicOr(word_at(bit), bits << bit % 32);
        atomicOr(word_at(bit) + 1, __funnelshift_l(bits, 0, bit));
    }

    __device__ void send_bytes(int first, int step, int end) const
    {
        for (int i = foreign + first; i < end; i += step)
            out[i] = reinterpret_cast<const uint8_t *>(vectors)[i];
    }

    // Sends the whole vectors, and moves the rest to the front. It lies between two barriers.
    __device__ void send()
    {
        const int whole = fill / 128;
        if (whole == 0)
            return;
        for (int v = threadIdx.x; v < whole; v += threads) {
            if (v > 0 || foreign == 0)
                reinterpret_cast<uint4 *>(out)[v] = vectors[v];
            else
                send_bytes(0, 1, 16);
            vectors[v] = uint4{};
        }
        if (threadIdx.x == 0) {
            vectors[0] = vectors[whole];
            vectors[whole] = uint4{};
        }
        out += 16 * whole;
        foreign = 0;
        fill %= 128;
    }
};

// One thread's codes in a round, joined two by two.
struct pairs {
    uint32_t bits[thread_bytes / 2];
    uint32_t lengths[thread_bytes / 2]; // in the low half; the high half is noise
    uint32_t total;                     // likewise

    template <typename F> __device__ __forceinline__ void look_up(F code_of)
    {
        total = 0;
#pragma unroll
        for (int p = 0; p < thread_bytes / 2; p++) {
            const gzip_code a = code_of(2 * p), b = code_of(2 * p + 1);
            bits[p] = gzip_bits(a) | __funnelshift_l(0, gzip_bits(b), a);
            lengths[p] = a + b;
            total += lengths[p];
        }
    }

    // A word is stored by the thread that completes it, which takes no branch as an atomic would;
    // after a barrier, those that began it add their bits. `open` is what the first word holds.
    // Shifts take only the low 5 bits of `bit`, so the noise does no harm.
    __device__ __forceinline__ void put(uint32_t *word, uint32_t bit, uint32_t open) const
    {
#pragma unroll
        for (int p = 0; p < thread_bytes / 2; p++) {
            const uint32_t end = bit + lengths[p];
            open |= __funnelshift_l(0, bits[p], bit);
            if ((bit ^ end) & 32) {
                *word++ = open;
                open = __funnelshift_l(bits[p], 0, bit);
            }
            bit = end;
        }
        __syncthreads();
        atomicOr(word, open);
    }
};

__device__ void put_codes(stage &s, const gzip_span &tile, const gzip_code *codes)
{
    const int skew = int(reinterpret_cast<uintptr_t>(tile.data) % 16);
    int at = thread_bytes * int(threadIdx.x) - skew;
    uint4 low = tile.load(at), high = tile.load(at + 16);
    __syncthreads();
    for (int left = skew + tile.bytes; left > 0; left -= round_bytes) {
        const uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        const auto code_of = [&](int k) {
            return codes[__byte_perm(words[k / 4], 0, 0x4440 + k % 4)];
        };
        pairs mine;
        if (tile.holds(at, thread_bytes))
            mine.look_up(code_of);
        else
            mine.look_up([&](int k) { return tile.holds(at + k, 1) ? code_of(k) : 0; });
        at += round_bytes;
        low = tile.load(at);
        high = tile.load(at + 16);

        const uint32_t open = threadIdx.x == 0 ? *s.word_at(s.fill) : 0;
        const sl_block_sums<int> sums = sl_scan_block<int>({int(gzip_length(mine.total)), false});
        mine.put(s.word_at(s.fill + sums.before.sum), s.fill + sums.before.sum, open);
        s.fill += sums.all.sum;
        __syncthreads();
        s.send();
    }
}

__device__ void put_head(stage &s, const gzip_code *codes)
{
    for (int at = threadIdx.x; at < GZIP_PREAMBLE_BITS; at += threads)
        s.put(s.fill + at, gzip_preamble_bit(at));
    for (int symbol = threadIdx.x; symbol < GZIP_LENGTHS; symbol += threads)
        s.put(s.fill + GZIP_PREAMBLE_BITS + 4 * symbol, gzip_spelt_length(codes, symbol));
    s.fill += GZIP_HEAD_BITS;
}

// A byte that two tiles share is the later one's, which codes the end of the earlier again.
__device__ void put_shared_bits(stage &s, const uint8_t *tile, int count, const gzip_code *codes)
{
    if (threadIdx.x == 0) {
        uint32_t bits = 0;
        int found = 0;
        while (found < count) {
            const gzip_code code = codes[*--tile];
            bits = bits << gzip_length(code) | gzip_bits(code);
            found += int(gzip_length(code));
        }
        s.put(s.fill, bits >> (found - count));
    }
    s.fill += count;
}

__device__ void code_tile(const gzip_span &chunk, int t, const gzip_chunk &found,
                          uint32_t first_bit, uint8_t *member)
{
    __shared__ uint4 vectors[stage_vectors];
    __shared__ gzip_code codes[GZIP_SYMBOLS];
    for (int v = threadIdx.x; v < stage_vectors; v += threads)
        vectors[v] = uint4{};
    for (int symbol = threadIdx.x; symbol < GZIP_SYMBOLS; symbol += threads)
        codes[symbol] = found.codes[symbol];
    __syncthreads();

    uint8_t *start = member + (t > 0 ? first_bit / 8 : 0);
    const int foreign = int(reinterpret_cast<uintptr_t>(start) % 16);
    stage s{vectors, start - foreign, foreign, 8 * foreign};
    if (t == 0)
        put_head(s, codes);
    else
        put_shared_bits(s, chunk.tile(t).data, int(first_bit % 8), codes);
    put_codes(s, chunk.tile(t), codes);
    if (t == chunk.tiles() - 1) {
        __syncthreads();
        if (threadIdx.x == 0)
            s.put(s.fill, gzip_bits(codes[GZIP_END]));
        s.fill += int(gzip_length(codes[GZIP_END])) + 7;
    }
    __syncthreads();
    s.send_bytes(threadIdx.x, threads, s.fill / 8);
}

// ---- Stored chunks ------------------------------------------------------------------------------

// Whole words, but for a few bytes at each end: a word of `to` may take from two of `from`.
__device__ void copy(uint8_t *to, const uint8_t *from, int bytes)
{
    const int head = min(bytes, 4 + int(-reinterpret_cast<uintptr_t>(to) % 4));
    const int words = max(0, (bytes - head) / 4 - 1);
    const int skew = int(reinterpret_cast<uintptr_t>(from + head) % 4);
    const auto *source = reinterpret_cast<const uint32_t *>(from + head - skew);
    auto *target = reinterpret_cast<uint32_t *>(to + head);
#pragma unroll 8
    for (int w = threadIdx.x; w < words; w += threads)
        target[w] = __funnelshift_r(__ldg(source + w), __ldg(source + w + 1), 8 * skew);
    const int loose = int(threadIdx.x) < head ? threadIdx.x : threadIdx.x + 4 * words;
    if (loose < bytes)
        to[loose] = from[loose];
}

__device__ void store_tile(const gzip_span &chunk, int t, uint8_t *member)
{
    if (t == 0 && threadIdx.x < GZIP_HEADER_BYTES)
        member[threadIdx.x] = gzip_header_byte(threadIdx.x);
    const int blocks = int(gzip_stored_blocks(chunk.bytes));
    for (int b = t; b < blocks; b += chunk.tiles()) {
        uint8_t *to = member + GZIP_HEADER_BYTES + b * (GZIP_BLOCK_HEADER_BYTES + GZIP_BLOCK_BYTES);
        const int bytes = min(chunk.bytes - b * GZIP_BLOCK_BYTES, GZIP_BLOCK_BYTES);
        if (threadIdx.x < GZIP_BLOCK_HEADER_BYTES)
            to[threadIdx.x] = gzip_block_header_byte(b == blocks - 1, bytes, threadIdx.x);
        copy(to + GZIP_BLOCK_HEADER_BYTES, chunk.data + b * GZIP_BLOCK_BYTES, bytes);
    }
}

// -------------------------------------------------------------------------------------------------

// The last tiles go first: they were counted last, and may still be in the cache.
__global__ void __launch_bounds__(threads, 4) fill_tiles(gzip_batch batch)
{
    const unsigned number = gridDim.x - 1 - blockIdx.x, c = number / batch.tiles_each;
    const int t = int(number % batch.tiles_each);
    const gzip_span chunk = batch.chunk(c);
    if (t >= chunk.tiles() || batch.out.offsets[batch.count] > batch.out.records)
        return;
    const gzip_chunk &found = batch.chunks[c];
    uint8_t *member = static_cast<uint8_t *>(batch.out.data) + batch.out.offsets[c];
    if (t == 0 && threadIdx.x < GZIP_TRAILER_BYTES)
        member[found.bytes - GZIP_TRAILER_BYTES + threadIdx.x] =
            gzip_trailer_byte(found.crc, chunk.bytes, threadIdx.x);
    if (found.is_stored)
        store_tile(chunk, t, member);
    else
        code_tile(chunk, t, found, batch.tiles[number].first_bit, member);
}

} // namespace

sl_status sl_gzip_fill_cuda(const sl_work *work, sl_error *err)
{
    const gzip_batch batch(work);
    return sl_launch(work, err, {batch.count * batch.tiles_each, threads}, fill_tiles, batch);
}
