/*
 * Writes WAV, which libsndfile cannot do to a pipe. A file's header is brought up to date after
 * every batch; a JUNK chunk keeps room for it to become RF64. A pipe gets placeholder lengths.
 */
#include "io/audio.h"
#include "io/wav_header.h"

#include <string.h>

typedef struct {
    sl_audio_layout layout;
    int64_t header_bytes;
} wav_writer;

enum { MOST_HEADER_BYTES = 96, DS64_BYTES = 28 };

static uint8_t *put_number(uint8_t *to, int64_t number, size_t bytes)
{
    return mempcpy(to, &number, bytes);
}

static uint8_t *put_chunk(uint8_t *to, const char *id, int64_t bytes)
{
    return put_number(mempcpy(to, id, 4), bytes, 4);
}

static int64_t frame_bytes(const sl_audio_layout *layout)
{
    return (int64_t)layout->channels * (layout->bits / 8);
}

static uint8_t *put_format(uint8_t *to, const sl_audio_layout *layout)
{
    bool is_float = layout->bits == 32;
    to = put_chunk(to, "fmt ", is_float ? 18 : 16);
    to = put_number(to, is_float ? SL_WAV_FLOAT : SL_WAV_PCM, 2);
    to = put_number(to, layout->channels, 2);
    to = put_number(to, layout->rate, 4);
    to = put_number(to, sl_min(layout->rate * frame_bytes(layout), UINT32_MAX), 4);
    to = put_number(to, frame_bytes(layout), 2);
    to = put_number(to, layout->bits, 2);
    return put_number(to, 0, is_float ? 2 : 0); /* the size of an extension */
}

/* Returns the header's size. `file_bytes` counts it, and the byte that pads odd data. */
static size_t make_header(const sl_writer *writer, int64_t data_bytes, int64_t file_bytes,
                          uint8_t *header)
{
    const sl_audio_layout *layout = &((const wav_writer *)writer->state)->layout;
    bool is_file = writer->output.patchable, is_rf64 = file_bytes - 8 >= UINT32_MAX;
    bool has_lengths = is_file && !is_rf64;
    uint8_t *to =
        put_chunk(header, is_rf64 ? "RF64" : "RIFF", has_lengths ? file_bytes - 8 : UINT32_MAX);
    to = mempcpy(to, "WAVE", 4);
    if (is_file) {
        to = put_chunk(to, is_rf64 ? "ds64" : "JUNK", DS64_BYTES);
        int64_t sizes[4] = {file_bytes - 8, data_bytes, data_bytes / frame_bytes(layout)};
        to = mempcpy(to, is_rf64 ? sizes : (int64_t[4]){0}, DS64_BYTES);
    }
    to = put_chunk(put_format(to, layout), "data", has_lengths ? data_bytes : UINT32_MAX);
    return (size_t)(to - header);
}

static sl_status update_header(sl_writer *writer, int padding_bytes, sl_error *err)
{
    const wav_writer *wav = writer->state;
    sl_output *out = &writer->output;
    if (!out->patchable)
        return SL_OK;
    uint8_t header[MOST_HEADER_BYTES];
    int64_t data_bytes = out->bytes - wav->header_bytes - padding_bytes;
    return sl_output_patch(out, 0, header, make_header(writer, data_bytes, out->bytes, header),
                           err);
}

static sl_status wav_shape(sl_writer *writer, sl_error *err)
{
    return sl_audio_lay_out(writer, &((wav_writer *)writer->state)->layout, err);
}

static sl_status wav_start(sl_writer *writer, sl_error *err)
{
    wav_writer *wav = writer->state;
    uint8_t header[MOST_HEADER_BYTES];
    wav->header_bytes = (int64_t)make_header(writer, 0, 0, header);
    make_header(writer, 0, wav->header_bytes, header);
    return sl_output_write(&writer->output, header, (size_t)wav->header_bytes, err);
}

/* Each sample is stored as four bytes, of which the next overwrites those to spare. */
static void encode(const sl_work *work, int bits, int64_t first, int64_t count, uint8_t *to)
{
    for (int64_t i = first; i < first + count; i++, to += bits / 8) {
        double x = sl_audio_sample(work, i);
        if (bits == 32)
            memcpy(to, &(float){(float)x}, 4);
        else
            memcpy(to, &(int32_t){sl_audio_quantize(x, bits)}, 4);
    }
}

static sl_status wav_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    const sl_audio_layout *layout = &((wav_writer *)writer->state)->layout;
    uint8_t piece[SL_AUDIO_PIECE * sizeof(float)];
    sl_status status = SL_OK;
    for (int64_t done = 0; status == SL_OK && done < work->in[0].frames;) {
        int64_t frames = sl_min(work->in[0].frames - done, SL_AUDIO_PIECE / layout->channels);
        encode(work, layout->bits, done * layout->channels, frames * layout->channels, piece);
        status =
            sl_output_write_items(&writer->output, piece, (size_t)frame_bytes(layout), frames, err);
        done += frames;
    }
    return update_header(writer, 0, err) != SL_OK ? err->status : status;
}

static sl_status wav_finish(sl_writer *writer, sl_error *err)
{
    if (!writer->output.patchable || writer->output.bytes % 2 == 0)
        return SL_OK;
    sl_status status = sl_output_write(&writer->output, "", 1, err);
    return status == SL_OK ? update_header(writer, 1, err) : status;
}

const sl_writing sl_wav_writing = {
    .state_bytes = sizeof(wav_writer),
    .heeds = SL_NAMES("bits"),
    .shape = wav_shape,
    .start = wav_start,
    .write = wav_write,
    .finish = wav_finish,
};
