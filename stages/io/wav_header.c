#include "io/wav_header.h"

#include <string.h>

enum { RIFF_BYTES = 12, CHUNK_HEAD_BYTES = 8, EXTENSIBLE = 0xfffe };

static int64_t number_at(const sl_input *in, const sl_wav_header *wav, int offset, int bytes)
{
    return (int64_t)(sl_wav_number(in->held + offset, bytes, wav->big_endian) & INT64_MAX);
}

static sl_status read_format(sl_input *in, int64_t bytes, sl_wav_header *wav, sl_error *err)
{
    if (bytes < 16)
        return sl_fail(err, in->node, "%s is damaged: its 'fmt' chunk is too short", in->name);
    if (sl_input_require(in, (size_t)sl_min(bytes, 28), err) != SL_OK)
        return err->status;
    wav->encoding = (int)number_at(in, wav, 0, 2);
    wav->channels = (int)number_at(in, wav, 2, 2);
    wav->rate = number_at(in, wav, 4, 4);
    wav->bytes_a_second = number_at(in, wav, 8, 4);
    wav->frame_bytes = (int)number_at(in, wav, 12, 2);
    wav->sample_bits = (int)number_at(in, wav, 14, 2);
    if (wav->encoding == EXTENSIBLE && bytes >= 28)
        wav->encoding = (int)(number_at(in, wav, 24, 4) & 0xffff);
    return SL_OK;
}

/* Is what comes next a chunk, with a name in ASCII and an end within the file's? */
static bool chunk_follows(sl_input *in, const sl_wav_header *wav, int64_t riff_end, sl_error *err)
{
    const int64_t room = riff_end - in->position - CHUNK_HEAD_BYTES;
    if (room < 0 || riff_end >= INT32_MAX || sl_input_hold(in, CHUNK_HEAD_BYTES, err) != SL_OK ||
        in->held_bytes < CHUNK_HEAD_BYTES)
        return false;
    bool is_name = true;
    for (int i = 0; i < 4; i++)
        is_name &= in->held[i] >= ' ' && in->held[i] <= '~';
    return is_name && number_at(in, wav, 4, 4) <= room;
}

/*
 * A program that writes to a pipe cannot know the length. It puts 0, 2^32 - 1, or about 2^31,
 * which sox rounds down to whole frames. A file of that very size is taken at its word.
 */
static bool is_placeholder(sl_input *in, const sl_wav_header *wav, int64_t bytes, int64_t riff_end,
                           sl_error *err)
{
    if (bytes == 0) /* but an empty file may have more chunks after its data */
        return !chunk_follows(in, wav, riff_end, err);
    bool near_2_gib = bytes >= 0x7fff0000 - 0xffff && bytes <= 0x80000000;
    return (near_2_gib || bytes == UINT32_MAX) && riff_end != in->size;
}

sl_status sl_wav_header_read(sl_input *in, sl_wav_header *wav, sl_error *err)
{
    *wav = (sl_wav_header){0};
    if (sl_input_require(in, RIFF_BYTES, err) != SL_OK)
        return err->status;
    wav->big_endian = memcmp(in->held, "RIFX", 4) == 0;
    wav->is_wav = memcmp(in->held + 8, "WAVE", 4) == 0 &&
                  (wav->big_endian || !memcmp(in->held, "RIFF", 4) || !memcmp(in->held, "RF64", 4));
    if (!wav->is_wav)
        return SL_OK;
    int64_t riff_end = CHUNK_HEAD_BYTES + number_at(in, wav, 4, 4), rf64_bytes = 0;
    sl_input_drop(in, RIFF_BYTES);

    while (sl_input_require(in, CHUNK_HEAD_BYTES, err) == SL_OK) {
        char id[5] = "";
        memcpy(id, in->held, 4);
        int64_t bytes = number_at(in, wav, 4, 4);
        sl_input_drop(in, CHUNK_HEAD_BYTES);
        if (strcmp(id, "data") == 0) {
            if (wav->channels == 0 || wav->frame_bytes == 0)
                return sl_fail(err, in->node,
                               "%s is damaged: no valid 'fmt' chunk precedes its data", in->name);
            if (rf64_bytes > 0 && rf64_bytes < INT64_MAX)
                wav->data_bytes = rf64_bytes;
            else if (is_placeholder(in, wav, bytes, riff_end, err))
                wav->data_bytes = SL_WAV_UNKNOWN_LENGTH;
            else
                wav->data_bytes = bytes;
            break;
        }
        if (strcmp(id, "fmt ") == 0 && read_format(in, bytes, wav, err) != SL_OK)
            break;
        if (strcmp(id, "ds64") == 0 && sl_input_require(in, 16, err) == SL_OK)
            rf64_bytes = number_at(in, wav, 8, 8);
        if (sl_input_skip(in, bytes + bytes % 2, err) != SL_OK)
            break;
    }
    return err->status;
}
