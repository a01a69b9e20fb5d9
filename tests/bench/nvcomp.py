"""nvCOMP's entropy-only Deflate, as a peer. It needs CuPy, and libnvcomp 5 on the library path."""

import ctypes
import zlib
from ctypes import byref, c_size_t, c_void_p

import numpy as np
from inputs import Bytes
from peers import rate


class Options(ctypes.Structure):
    """All zeros ask for entropy coding alone."""

    _fields_ = (("algorithm", ctypes.c_int), ("reserved", ctypes.c_char * 60))


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    status = getattr(library, f"nvcompBatchedDeflateCompress{name}")(*arguments)
    if status != 0:
        raise OSError(f"nvCOMP's {name} gave status {status}")


def deflate_rate(data: Bytes, chunk: int) -> float:
    """Bytes a second, from the device to the device. Its chunks have no CRC, and are not packed."""
    library = ctypes.CDLL("libnvcomp.so.5")
    import cupy

    count = data.size // chunk
    sizes = c_size_t(count), c_size_t(chunk)
    scratch_bytes, room = c_size_t(), c_size_t()
    call(library, "GetTempSizeAsync", *sizes, Options(), byref(scratch_bytes), c_size_t(data.size))
    call(library, "GetMaxOutputChunkSize", c_size_t(chunk), Options(), byref(room))

    chunks = cupy.asarray(data.reshape(count, chunk))
    packed = cupy.empty((count, -(-room.value // 256) * 256), "u1")
    scratch = cupy.empty(scratch_bytes.value + 8, "u1")
    starts = [rows.data.ptr + rows.shape[1] * np.arange(count) for rows in (chunks, packed)]
    table = cupy.asarray(np.array([*starts, [chunk] * count, [0] * count, [0] * count], "i8"))
    inputs, outputs, lengths, packed_lengths, statuses = (c_void_p(row.data.ptr) for row in table)

    def compress() -> None:
        given = inputs, lengths, *reversed(sizes), c_void_p(scratch.data.ptr), scratch_bytes
        call(library, "Async", *given, outputs, packed_lengths, Options(), statuses, None)

    found = rate(data.size, compress, cupy.cuda.Device().synchronize)
    last = packed[-1, : int(table[3, -1])].get().tobytes()
    if zlib.decompress(last, wbits=-15) != data[-chunk:].tobytes():
        raise OSError("nvCOMP's output is wrong")
    return found
