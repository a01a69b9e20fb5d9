/* Finds the samples in a RIFF, RIFX or RF64 file without ever seeking back. */
#ifndef SL_IO_WAV_HEADER_H
#define SL_IO_WAV_HEADER_H

#include "io/input.h"

enum { SL_WAV_PCM = 1, SL_WAV_FLOAT = 3, SL_WAV_A_LAW = 6, SL_WAV_MU_LAW = 7 };
#define SL_WAV_UNKNOWN_LENGTH INT64_C(-1)

typedef struct {
    bool is_wav; /* otherwise nothing was taken from the input, and nothing else is set */
    bool big_endian;
    int encoding, channels, frame_bytes;
    int sample_bits;
    int64_t rate, bytes_a_second;
    int64_t data_bytes; /* or SL_WAV_UNKNOWN_LENGTH */
} sl_wav_header;

/* Leaves the input at the first sample. */
sl_status sl_wav_header_read(sl_input *in, sl_wav_header *wav, sl_error *err);

static inline uint64_t sl_wav_number(const uint8_t *bytes, int count, bool big_endian)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[big_endian ? i : count - 1 - i];
    return number;
}

#endif
