#include "io/sndfile_read.h"

#if SL_HAVE_SNDFILE

#include "io/audio.h"

#include <inttypes.h>
#include <sndfile.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16 };

static sl_status copy_pipe(sl_input *in, sl_output *copy, sl_error *err)
{
    sl_status status = sl_output_open_temporary(copy, in->node, err);
    while (status == SL_OK && (status = sl_input_hold(in, COPY_BYTES, err)) == SL_OK) {
        if (in->held_bytes == 0)
            return in->ended ? SL_OK : sl_input_require(in, 1, err);
        status = sl_output_write(copy, in->held, in->held_bytes, err);
        sl_input_drop(in, in->held_bytes);
    }
    return status;
}

sl_status sl_sndfile_open(sl_reader *reader, sl_sndfile_reader *sound, sl_error *err)
{
    sl_input *in = &reader->input;
    if (!sl_input_is_plain_file(in) && copy_pipe(in, &sound->copy, err) != SL_OK)
        return err->status;
    int fd = sound->copy.is_open ? sound->copy.fd : in->fd;
    lseek(fd, sound->copy.is_open ? 0 : in->origin, SEEK_SET);
    SF_INFO info = {0};
    sound->file = sf_open_fd(dup(fd), SFM_READ, &info, SF_TRUE);
    if (!sound->file)
        return sl_fail(err, reader->node, "cannot read %s as audio: %s", in->name,
                       sf_strerror(NULL));
    sound->channels = info.channels;
    reader->source.frames = info.frames == SF_COUNT_MAX ? 0 : info.frames;
    return sl_audio_describe(reader, info.channels, info.samplerate, err);
}

sl_status sl_sndfile_read(sl_reader *reader, sl_sndfile_reader *sound, sl_read *request,
                          sl_error *err)
{
    float samples[SL_AUDIO_PIECE];
    const char *name = reader->input.name;
    while (request->got < request->wanted && !request->ended) {
        int64_t wanted = sl_min(request->wanted - request->got, SL_AUDIO_PIECE / sound->channels);
        int64_t got = sf_readf_float(sound->file, samples, wanted);
        sl_audio_deliver(reader, sound->channels, samples, got, request);
        if (sf_error(sound->file) != SF_ERR_NO_ERROR)
            return sl_fail(err, reader->node, "%s is damaged after frame %" PRId64 ": %s", name,
                           request->first + request->got, sf_strerror(sound->file));
        request->ended = got < wanted;
    }
    int64_t frames = request->first + request->got;
    if (request->ended && frames < reader->source.frames && !reader->repeated)
        sl_warn(reader->node, "%s is cut short: it ends after %" PRId64 " of %" PRId64 " frames",
                name, frames, reader->source.frames);
    return SL_OK;
}

void sl_sndfile_close(sl_sndfile_reader *sound)
{
    if (sound->file)
        sf_close(sound->file);
    sl_output_abandon(&sound->copy);
}

#endif
