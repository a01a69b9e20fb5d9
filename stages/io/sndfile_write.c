/* Writes audio other than WAV through libsndfile, which is handed our own output. */
#include "io/audio.h"

#if SL_HAVE_SNDFILE

#include <math.h>
#include <sndfile.h>
#include <string.h>

typedef struct {
    const char *name;
    int format;         /* with no subtype if `bits` chooses it */
    int64_t most_bytes; /* that its header can count */
} container;

static const container containers[] = {
    {"flac", SF_FORMAT_FLAC, INT64_MAX},
    {"ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, INT64_MAX},
    {"oga", SF_FORMAT_OGG | SF_FORMAT_VORBIS, INT64_MAX},
    {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, INT64_MAX},
    {"aiff", SF_FORMAT_AIFF, UINT32_MAX},
    {"aif", SF_FORMAT_AIFF, UINT32_MAX},
    {"au", SF_FORMAT_AU, INT64_MAX},
    {"caf", SF_FORMAT_CAF, INT64_MAX},
    {"w64", SF_FORMAT_W64, INT64_MAX},
};

/* Past these, some versions of the library accept a file and then crash as they close it. */
enum { MOST_VORBIS_RATE = 200000, MOST_VORBIS_CHANNELS = 255 };
enum { MOST_AIFF_RATE = (1 << 30) - 1 }; /* for more, it writes a header with another rate */

typedef struct {
    const container *container;
    bool is_lossy;
    sl_audio_layout layout;
    SF_INFO info;
    SNDFILE *file;
    sl_output *output; /* NULL for a trial, whose bytes go nowhere */
    int64_t position, size;
    bool holds_frames;
    struct {
        int64_t start;
        int64_t granule; /* above 0 if it holds sound */
    } page;              /* of Ogg, which comes as its header and then its body */
    sl_error failure;    /* the library loses the reason, and for some formats the fact */
} sound_writer;

static sf_count_t get_size(void *context)
{
    return ((sound_writer *)context)->size;
}

static sf_count_t get_position(void *context)
{
    return ((sound_writer *)context)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context)
{
    sound_writer *sound = context;
    int64_t base = whence == SEEK_END ? sound->size : whence == SEEK_CUR ? sound->position : 0;
    return sound->position = base + offset;
}

/* After `data` was written, or failed to be: only whole pages stay. */
static void follow_pages(sound_writer *sound, const char *data, sf_count_t bytes)
{
    enum { GRANULE_AT = 6, HEADER_BYTES = 27 };
    if (sound->failure.status != SL_OK) {
        sl_output_cut(sound->output, sound->page.start);
    } else if (bytes >= HEADER_BYTES && memcmp(data, "OggS", 4) == 0) {
        memcpy(&sound->page.granule, data + GRANULE_AT, sizeof sound->page.granule);
    } else {
        sound->page.start = sound->output->bytes;
        sound->holds_frames |= sound->page.granule > 0;
    }
}

static sf_count_t put_bytes(const void *data, sf_count_t bytes, void *context)
{
    sound_writer *sound = context;
    sl_output *out = sound->output;
    int64_t written = bytes;
    if (out) {
        int64_t old = sl_max(sl_min(bytes, out->bytes - sound->position), 0), before = out->bytes;
        sl_output_patch(out, sound->position, data, (size_t)old, &sound->failure);
        if (sound->failure.status == SL_OK)
            sl_output_write_items(out, (const char *)data + old, (size_t)(bytes - old), 1,
                                  &sound->failure);
        written = old + out->bytes - before;
        if (sound->is_lossy)
            follow_pages(sound, data, bytes);
    }
    sound->position += written;
    sound->size = sl_max(sound->size, sound->position);
    return sound->is_lossy ? bytes : written; /* told of a failure, the Ogg encoders leak */
}

static bool open_file(sound_writer *sound, sl_output *output)
{
    SF_VIRTUAL_IO io = {
        .get_filelen = get_size, .seek = seek, .write = put_bytes, .tell = get_position};
    sound->output = output;
    sound->position = sound->size = 0;
    SF_INFO info = sound->info;
    sound->file = sf_open_virtual(&io, SFM_WRITE, &info, sound);
    return sound->file != NULL;
}

static void sound_destroy(sl_writer *writer)
{
    sound_writer *sound = writer->state;
    if (sound->file)
        sf_close(sound->file);
    sound->file = NULL;
}

/* Why the format cannot hold the frames, or NULL. Some encoders start only with the first one. */
static const char *try_out(sound_writer *sound)
{
    static const float silence[SL_MOST_CHANNELS];
    const SF_INFO *info = &sound->info;
    if ((info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_VORBIS &&
        (info->samplerate > MOST_VORBIS_RATE || info->channels > MOST_VORBIS_CHANNELS))
        return "the limits are 200000 Hz and 255 channels";
    if (sound->container->format == SF_FORMAT_AIFF && info->samplerate > MOST_AIFF_RATE)
        return "the limit is 1073741823 Hz";
    if (!open_file(sound, NULL))
        return sf_strerror(NULL);
    return sf_writef_float(sound->file, silence, 1) == 1
               ? NULL
               : "its encoder does not take them; put 'resample' before it, or write wav";
}

static sl_status sound_shape(sl_writer *writer, sl_error *err)
{
    sound_writer *sound = writer->state;
    if (sl_audio_lay_out(writer, &sound->layout, err) != SL_OK)
        return err->status;
    for (sound->container = containers; strcmp(sound->container->name, writer->format) != 0;)
        sound->container++;
    int format = sound->container->format, *bits = &sound->layout.bits;
    sound->is_lossy = (format & SF_FORMAT_SUBMASK) != 0;
    if (sound->is_lossy && sl_option_given(writer->node, "bits") && !writer->repeated)
        sl_warn(writer->node, "'bits' does nothing to %s, which is lossy", writer->format);
    if (sound->is_lossy)
        *bits = 32;
    else
        format |= *bits == 16 ? SF_FORMAT_PCM_16 : *bits == 24 ? SF_FORMAT_PCM_24 : SF_FORMAT_FLOAT;
    writer->patches = !sound->is_lossy;

    sound->info = (SF_INFO){
        .samplerate = sound->layout.rate, .channels = sound->layout.channels, .format = format};
    const char *obstacle = try_out(sound);
    sound_destroy(writer);
    if (obstacle)
        return sl_refuse(err, writer->node, "%s cannot hold %d channel%s of %s at %d Hz: %s",
                         writer->format, sound->info.channels, sound->info.channels > 1 ? "s" : "",
                         *bits == 32 ? "floats" : "integers", sound->info.samplerate, obstacle);
    return SL_OK;
}

static sl_status outcome(const sl_writer *writer, bool worked, sl_error *err)
{
    const sound_writer *sound = writer->state;
    if (sound->failure.status != SL_OK)
        return sl_error_set(err, sound->failure.status, NULL, "%s", sound->failure.message);
    if (!worked)
        return sl_fail(err, writer->node, "cannot write %s: %s", writer->path,
                       sf_strerror(sound->file));
    return SL_OK;
}

static bool is_opus(const sound_writer *sound)
{
    return (sound->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS;
}

static sl_status sound_start(sl_writer *writer, sl_error *err)
{
    return outcome(writer, open_file(writer->state, &writer->output), err);
}

static bool write_piece(sound_writer *sound, const sl_work *work, int64_t first, int64_t count)
{
    union {
        int integers[SL_AUDIO_PIECE];
        float floats[SL_AUDIO_PIECE];
    } piece;
    int bits = sound->layout.bits;
    for (int64_t i = 0; i < count; i++) {
        double x = sl_audio_sample(work, first + i);
        if (bits < 32)
            piece.integers[i] = sl_audio_quantize(x, bits) * (1 << (32 - bits));
        else
            piece.floats[i] = (float)(!sound->is_lossy ? x : isnan(x) ? 0 : fmin(fmax(x, -1), 1));
    }
    return count == (bits < 32 ? sf_write_int(sound->file, piece.integers, count)
                               : sf_write_float(sound->file, piece.floats, count));
}

static sl_status sound_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    sound_writer *sound = writer->state;
    int64_t channels = sound->layout.channels, samples = work->in[0].frames * channels;
    int64_t step = SL_AUDIO_PIECE / channels * channels;
    sl_status status = SL_OK;
    for (int64_t done = 0; status == SL_OK && done < samples; done += step) {
        if (sound->size > sound->container->most_bytes - step * (int64_t)sizeof(float))
            return sl_fail(err, writer->node, "%s is full: %s ends at 4 GiB, but wav does not",
                           writer->path, writer->format);
        status = outcome(writer, write_piece(sound, work, done, sl_min(step, samples - done)), err);
        sound->holds_frames |= status == SL_OK && !sound->is_lossy;
    }
    return status;
}

static sl_status sound_finish(sl_writer *writer, sl_error *err)
{
    sound_writer *sound = writer->state;
    if (sound->size == 0 && is_opus(sound) && sound->failure.status == SL_OK) {
        sound->output = NULL;
        return sl_writer_got_nothing(writer, "opus cannot be empty", err);
    }
    /* FLAC writes its header with the first frame, so with no frames it has to be asked. */
    if (sound->size == 0 && sound->container->format == SF_FORMAT_FLAC)
        sf_command(sound->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    sound_destroy(writer);
    if (sound->failure.status != SL_OK && !sound->holds_frames)
        sl_output_remove(&writer->output);
    return outcome(writer, true, err);
}

const sl_writing sl_sndfile_writing = {
    .state_bytes = sizeof(sound_writer),
    .heeds = SL_NAMES("bits"),
    .shape = sound_shape,
    .start = sound_start,
    .write = sound_write,
    .finish = sound_finish,
    .destroy = sound_destroy,
};

#endif
