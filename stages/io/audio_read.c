/*
 * Reads audio, by its content. Uncompressed WAV is decoded here, because libsndfile stops at a
 * placeholder length, cannot give up on a silent pipe and refuses samples wider than 32 bits.
 * All else goes to libsndfile.
 */
#include "io/audio.h"
#include "io/packed.h"
#include "io/sndfile_read.h"
#include "io/wav_header.h"

typedef struct {
    sl_wav_header wav;
    sl_packed packed;
    sl_sndfile_reader library;
} audio_reader;

static bool is_uncompressed(const sl_wav_header *wav)
{
    if (!wav->is_wav || wav->frame_bytes % wav->channels != 0)
        return false;
    int bytes = wav->frame_bytes / wav->channels;
    if (wav->encoding == SL_WAV_A_LAW || wav->encoding == SL_WAV_MU_LAW)
        return bytes == 1;
    if (wav->encoding == SL_WAV_FLOAT)
        return bytes == 4 || bytes == 8;
    return wav->encoding == SL_WAV_PCM && bytes <= 8;
}

/* The header gives a frame's size three times: as such, in bits a sample and in bytes a second. The
 * last two outvote the first, unless the samples may be padded, as 24 bits are to 32. */
static void settle_frame_size(const sl_reader *reader, sl_wav_header *wav)
{
    const int stated = wav->frame_bytes;
    const int by_bits = wav->channels * (int)sl_divide_up(wav->sample_bits, 8);
    const bool is_outvoted = by_bits > 0 && wav->bytes_a_second == wav->rate * by_bits;
    if (is_outvoted && (stated < by_bits || stated % by_bits == 0))
        wav->frame_bytes = by_bits;
    if (stated != by_bits && (is_outvoted || stated < by_bits) && !reader->repeated)
        sl_warn(
            reader->node,
            "the header of %s gives samples of %d bits, but frames of %d bytes; they are read as "
            "%d bits",
            reader->input.name, wav->sample_bits, stated, 8 * wav->frame_bytes / wav->channels);
}

/* G.711: a sign, three bits of exponent and four of mantissa, stored with some bits inverted. */
static float expand_g711(int encoding, int code)
{
    code ^= encoding == SL_WAV_MU_LAW ? 0xff : 0xd5;
    int exponent = code >> 4 & 7, middle = 2 * (code & 15) + 1;
    int level = encoding == SL_WAV_MU_LAW ? ((32 + middle) << exponent) - 33
                : exponent == 0           ? 2 * middle
                                          : (32 + middle) << exponent;
    return (float)(code & 0x80 ? -level : level) / 8192;
}

static float decode_sample(const sl_wav_header *wav, const uint8_t *stored, int bytes)
{
    union {
        uint64_t bits;
        double f64;
        float f32;
    } sample = {sl_wav_number(stored, bytes, wav->big_endian)};
    if (wav->encoding == SL_WAV_FLOAT)
        return bytes == 4 ? sample.f32 : (float)sample.f64;
    if (wav->encoding != SL_WAV_PCM)
        return expand_g711(wav->encoding, *stored);
    if (bytes == 1)
        return (float)(*stored - 128) / 128;
    return (float)(int64_t)(sample.bits << (64 - 8 * bytes)) * 0x1p-63F;
}

static void decode(const sl_wav_header *wav, const uint8_t *stored, int64_t count, float *samples)
{
    int bytes = wav->frame_bytes / wav->channels;
    if (bytes == 2 && !wav->big_endian) { /* the usual case, as a loop that vectorises */
        for (int64_t i = 0; i < count; i++)
            samples[i] = (float)(int16_t)(stored[2 * i] | stored[2 * i + 1] << 8) / 32768;
        return;
    }
    for (int64_t i = 0; i < count; i++)
        samples[i] = decode_sample(wav, stored + i * bytes, bytes);
}

static sl_status open_with_library(sl_reader *reader, sl_error *err)
{
    audio_reader *audio = reader->state;
    if (audio->wav.is_wav && !sl_input_is_plain_file(&reader->input))
        return sl_fail(err, reader->node,
                       "%s is compressed WAV (encoding 0x%x), which cannot be read from a pipe or "
                       "from gzip; save it as a file first",
                       reader->input.name, audio->wav.encoding);
#if SL_HAVE_SNDFILE
    return sl_sndfile_open(reader, &audio->library, err);
#else
    return sl_fail(err, reader->node,
                   "%s is not uncompressed WAV, so it needs libsndfile, which this build lacks",
                   reader->input.name);
#endif
}

static sl_status audio_open(sl_reader *reader, sl_error *err)
{
    audio_reader *audio = reader->state;
    const sl_wav_header *wav = &audio->wav;
    if (sl_wav_header_read(&reader->input, &audio->wav, err) != SL_OK)
        return err->status;
    if (is_uncompressed(wav))
        settle_frame_size(reader, &audio->wav);
    if (!is_uncompressed(wav))
        return open_with_library(reader, err);
    if (sl_audio_describe(reader, wav->channels, (double)wav->rate, err) != SL_OK)
        return err->status;
    bool has_length = wav->data_bytes != SL_WAV_UNKNOWN_LENGTH;
    audio->packed.frame_bytes = (size_t)wav->frame_bytes;
    audio->packed.promised = has_length ? wav->data_bytes / wav->frame_bytes : SL_TO_THE_END;
    return sl_packed_start(reader, &audio->packed, err);
}

static sl_status audio_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    audio_reader *audio = reader->state;
#if SL_HAVE_SNDFILE
    if (audio->library.file)
        return sl_sndfile_read(reader, &audio->library, request, err);
#endif
    uint8_t stored[SL_AUDIO_PIECE * sizeof(double)];
    float samples[SL_AUDIO_PIECE];
    int channels = audio->wav.channels;
    for (;;) {
        sl_read piece = {.first = request->first + request->got,
                         .wanted =
                             sl_min(request->wanted - request->got, SL_AUDIO_PIECE / channels),
                         .out = {stored}};
        sl_status status = sl_packed_read(reader, &audio->packed, &piece, err);
        decode(&audio->wav, stored, piece.got * channels, samples);
        sl_audio_deliver(reader, channels, samples, piece.got, request);
        request->ended = piece.ended;
        if (status != SL_OK || piece.ended || piece.got < piece.wanted ||
            request->got == request->wanted)
            return status;
    }
}

static void audio_close(sl_reader *reader)
{
#if SL_HAVE_SNDFILE
    sl_sndfile_close(&((audio_reader *)reader->state)->library);
#else
    (void)reader;
#endif
}

const sl_reading sl_audio_reading = {
    .state_bytes = sizeof(audio_reader),
    .opens_cheaply = true,
    .open = audio_open,
    .read = audio_read,
    .close = audio_close,
};
