#include "io/inflater.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

enum { GZIP_ONLY = 16 + MAX_WBITS };

struct sl_inflater {
    z_stream stream;
    bool between_members;
    int64_t fed;
    const char *damage;
    uint8_t buffer[SL_INFLATER_BYTES];
};

sl_inflater *sl_inflater_create(void)
{
    sl_inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit2(&inflater->stream, GZIP_ONLY) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

void sl_inflater_destroy(sl_inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

/* Zeros may follow a member, as they do on a tape. Returns false if nothing else has yet. */
static bool find_member(sl_inflater *inflater)
{
    z_stream *z = &inflater->stream;
    for (; z->avail_in > 0 && *z->next_in == 0; z->avail_in--)
        z->next_in++;
    inflater->between_members = z->avail_in == 0;
    return z->avail_in > 0 && inflateReset(z) == Z_OK;
}

size_t sl_inflater_take(sl_inflater *inflater, uint8_t *to, size_t room)
{
    z_stream *z = &inflater->stream;
    z->next_out = to;
    z->avail_out = room < UINT_MAX ? (uInt)room : UINT_MAX;
    while (z->avail_out > 0 && !inflater->damage &&
           (!inflater->between_members || find_member(inflater))) {
        const int result = inflate(z, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            break;
        inflater->between_members = result == Z_STREAM_END;
        if (result != Z_OK && result != Z_STREAM_END)
            inflater->damage = z->msg ? z->msg : zError(result);
    }
    return (size_t)(z->next_out - to);
}

uint8_t *sl_inflater_buffer(sl_inflater *inflater)
{
    return inflater->buffer;
}

void sl_inflater_feed(sl_inflater *inflater, size_t bytes)
{
    inflater->stream.next_in = inflater->buffer;
    inflater->stream.avail_in = (uInt)bytes;
    inflater->fed += (int64_t)bytes;
    if (bytes == 0 && !inflater->between_members)
        inflater->damage = "it is cut short";
}

int64_t sl_inflater_fed(const sl_inflater *inflater)
{
    return inflater->fed;
}

const char *sl_inflater_damage(const sl_inflater *inflater)
{
    return inflater->damage;
}
