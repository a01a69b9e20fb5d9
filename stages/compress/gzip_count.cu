// Finds each chunk's code, its CRC and the place of all its tiles in the output, in one reading of
// the input. No block waits for another, here or in gzip_fill.cu.
#include "compress/crc.cuh"
#include "compress/gzip.cuh"
#include "compress/huffman.cuh"
#include "core/byte_counts.cuh"
#include "core/tile_scan.cuh"

namespace
{

constexpr int round_bytes = 16 * CRC_THREADS;
constexpr int most_tiles = GZIP_LARGEST_CHUNK / GZIP_TILE_BYTES;

// One block a tile. Its rounds end at the first aligned address after the tile, and what they cover
// outside it is read as zeros: before a CRC these change nothing, and after it they only move it.
// The bound on registers lets three blocks share a multiprocessor that has the threads for them.
__global__ void __maxnreg__(40) survey_tiles(gzip_batch batch, const crc_factors *factors)
{
    __shared__ sl_byte_columns columns;
    __shared__ uint32_t crcs[CRC_THREADS / 32];
    const gzip_span chunk = batch.chunk(blockIdx.x / batch.tiles_each);
    const int t = int(blockIdx.x % batch.tiles_each);
    if (t >= chunk.tiles())
        return;
    const gzip_span tile = chunk.tile(t);
    const int end = tile.bytes + int(-reinterpret_cast<uintptr_t>(tile.data + tile.bytes) % 16);
    const int covered = (end + round_bytes - 1) / round_bytes * round_bytes;

    int at = end - covered + 16 * int(threadIdx.x);
    uint4 next = tile.load(at);
    const crc_multiplier by_word(factors->by_word), by_round(factors->by_round);
    sl_clear_byte_columns<CRC_THREADS>(columns);
    uint32_t crc = 0;
    for (int left = covered; left > 0; left -= round_bytes) {
        const uint4 v = next;
        next = tile.load(at += round_bytes);
        sl_unpack<uint8_t>(v, [&](uint8_t x) { sl_count_byte(columns, x); });
        crc = by_round(by_word(by_word(by_word(crc ^ v.x) ^ v.y) ^ v.z) ^ v.w);
    }
    const unsigned lane = threadIdx.x % 32;
    crc = crc_warp_sum(crc_multiply(crc, factors->back[threadIdx.x]));
    if (lane == 0)
        crcs[threadIdx.x / 32] = crc;

    gzip_tile &found = batch.tiles[blockIdx.x];
    const unsigned total = sl_sum_byte_columns(columns);
    if (threadIdx.x < 256)
        found.counts[threadIdx.x] = total - (threadIdx.x == 0 ? covered - tile.bytes : 0);
    else if (threadIdx.x < 256 + 32)
        found.crc = crc_multiply(crc_warp_sum(lane < CRC_THREADS / 32 ? crcs[lane] : 0),
                                 crc_warp_factor(factors, chunk.bytes - t * GZIP_TILE_BYTES - end));
}

// A warp calls these two.
__device__ uint32_t crc_of_chunk(const gzip_span &chunk, const gzip_tile *tiles,
                                 const crc_factors *factors)
{
    uint32_t crc = 0;
    for (int t = threadIdx.x % 32; t < chunk.tiles(); t += 32)
        crc ^= tiles[t].crc;
    return ~(crc_warp_sum(crc) ^ crc_multiply(~0U, crc_warp_factor(factors, chunk.bytes)));
}

__device__ uint32_t bits_of_tile(const gzip_tile &tile, const gzip_code *codes)
{
    uint32_t bits = 0;
    for (int symbol = threadIdx.x % 32; symbol < 256; symbol += 32)
        bits += tile.counts[symbol] * gzip_length(codes[symbol]);
    for (int step = 1; step < 32; step *= 2)
        bits += __shfl_xor_sync(sl_whole_warp, bits, step);
    return bits;
}

// One block a chunk.
__global__ void __launch_bounds__(huffman_threads)
    code_chunks(gzip_batch batch, const crc_factors *factors)
{
    __shared__ gzip_code codes[huffman_threads];
    __shared__ uint32_t tile_bits[most_tiles];
    const gzip_span chunk = batch.chunk(blockIdx.x);
    gzip_chunk &found = batch.chunks[blockIdx.x];
    gzip_tile *tiles = batch.tiles + int64_t{blockIdx.x} * batch.tiles_each;
    const int symbol = threadIdx.x;

    uint32_t count = symbol == GZIP_END;
    if (symbol < GZIP_END) {
#pragma unroll 8
        for (int t = 0; t < chunk.tiles(); t++)
            count += tiles[t].counts[symbol];
    } else {
        found.crc = crc_of_chunk(chunk, tiles, factors);
    }
    codes[symbol] = huffman_block_code(count);
    if (symbol < GZIP_SYMBOLS)
        found.codes[symbol] = codes[symbol];
    __syncthreads();

    for (int t = threadIdx.x / 32; t < chunk.tiles(); t += huffman_threads / 32) {
        const uint32_t bits = bits_of_tile(tiles[t], codes);
        if (threadIdx.x % 32 == 0)
            tile_bits[t] = bits;
    }
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    uint32_t bits = 0;
    for (int t = 0; t < chunk.tiles(); bits += tile_bits[t++])
        tiles[t].first_bit = GZIP_HEAD_BITS + bits;
    const int64_t coded = gzip_coded_bytes(bits + gzip_length(codes[GZIP_END]));
    found.is_stored = gzip_stored_bytes(chunk.bytes) <= coded;
    found.bytes = uint32_t(sl_min(gzip_stored_bytes(chunk.bytes), coded));
}

// One block in all.
__global__ void __launch_bounds__(SL_TILE_THREADS)
    place_members(gzip_batch batch, sl_outcome *outcome)
{
    int64_t total = 0;
    for (int64_t first = 0; first < batch.count; first += SL_TILE_THREADS) {
        const int64_t chunk = first + threadIdx.x;
        const int64_t bytes = chunk < batch.count ? batch.chunks[chunk].bytes : 0;
        const sl_block_sums<int64_t> sums = sl_scan_block<int64_t>({bytes, false});
        if (chunk < batch.count)
            batch.out.offsets[chunk] = total + sums.before.sum;
        total += sums.all.sum;
        __syncthreads();
    }
    if (threadIdx.x == 0)
        outcome->records = batch.out.offsets[batch.count] = total;
}

} // namespace

sl_status sl_gzip_count_cuda(const sl_work *work, sl_error *err)
{
    const gzip_batch batch(work);
    const auto *factors = static_cast<const crc_factors *>(work->table);
    const int64_t tiles = batch.count * batch.tiles_each;
    if (sl_launch(work, err, {tiles, CRC_THREADS}, survey_tiles, batch, factors) != SL_OK ||
        sl_launch(work, err, {batch.count, huffman_threads}, code_chunks, batch, factors) !=
            SL_OK ||
        sl_launch(work, err, {1, SL_TILE_THREADS}, place_members, batch, work->outcome) != SL_OK)
        return err->status;
    return sl_gzip_fill_cuda(work, err);
}
