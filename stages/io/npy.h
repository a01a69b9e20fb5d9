/* What the reader and the writer of NumPy's file format share. */
#ifndef SL_IO_NPY_H
#define SL_IO_NPY_H

#include "slipstream/frames.h"

#define SL_NPY_MAGIC "\x93NUMPY"
enum { SL_NPY_MAGIC_BYTES = sizeof SL_NPY_MAGIC - 1 };

/* NumPy's code for a type, without the byte order: "f4". NULL for complex integers. */
static inline const char *sl_npy_code(sl_type type)
{
    static const char *const codes[SL_TYPE_COUNT] = {
        [SL_U8] = "u1",  [SL_I8] = "i1",  [SL_U16] = "u2",  [SL_I16] = "i2",
        [SL_U32] = "u4", [SL_I32] = "i4", [SL_U64] = "u8",  [SL_I64] = "i8",
        [SL_F32] = "f4", [SL_F64] = "f8", [SL_CF32] = "c8",
    };
    return codes[type];
}

#endif
