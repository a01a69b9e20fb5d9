"""The same jobs as a Python user writes them. Each gives its bytes of input a second.

Those that need CuPy raise ImportError without it.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from answers import AVERAGED, BINS, PICTURE
from inputs import Bytes, MiB, dull, uniform

SPECTRUM_BYTES = 256 * MiB
PIECE_BYTES = 8 * MiB
PICTURES = 32


def rate(size: int, work: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    """From the median of three runs, after one to warm up."""
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    return size / statistics.median(seconds[1:])


def select_cupy_gpu(gpu: int | None) -> bool:
    """For the calling thread. False if there is no GPU to select."""
    if gpu is None:
        return False
    import cupy

    cupy.cuda.Device(gpu).use()
    return True


def cupy_spectrum() -> Callable[[Any], Any]:
    import cupy

    taper = cupy.asarray(np.hanning(BINS + 1)[:-1].astype(np.float32))

    def spectrum(data: Any) -> Any:
        samples = ((data.astype("float32") - 127.5) / 127.5).view("complex64")
        spectra = cupy.fft.fft(samples.reshape(-1, BINS) * taper)
        return (cupy.abs(spectra) ** 2).reshape(-1, AVERAGED, BINS).mean(axis=1)

    return spectrum


def spectrum_plain() -> float:
    """From ordinary memory and back, a piece at a time."""
    import cupy

    spectrum = cupy_spectrum()
    pieces = np.resize(uniform(), SPECTRUM_BYTES).reshape(-1, PIECE_BYTES)
    return rate(pieces.size, lambda: [spectrum(cupy.asarray(x)).get() for x in pieces])


def spectrum_tuned() -> float:
    """From pinned memory and back, on four streams."""
    import cupy
    import cupyx

    spectrum = cupy_spectrum()
    pieces = cupyx.empty_pinned((SPECTRUM_BYTES // PIECE_BYTES, PIECE_BYTES), "uint8")
    pieces[:] = np.resize(uniform(), pieces.shape)
    rows = PIECE_BYTES // (2 * BINS * AVERAGED)
    results = cupyx.empty_pinned((len(pieces), rows, BINS), "float32")
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(4)]

    def work() -> None:
        for i, piece in enumerate(pieces):
            with streams[i % len(streams)]:
                spectrum(cupy.asarray(piece)).get(out=results[i], blocking=False)

    return rate(pieces.size, work, cupy.cuda.runtime.deviceSynchronize)


def spectrum_on_device() -> float:
    import cupy

    spectrum = cupy_spectrum()
    data = cupy.asarray(np.resize(uniform(), SPECTRUM_BYTES))
    return rate(data.size, lambda: spectrum(data), cupy.cuda.runtime.deviceSynchronize)


def dull_pictures() -> Bytes:
    return np.resize(dull(), (PICTURES, *PICTURE))


def equalize_opencv() -> float:
    pictures = dull_pictures()
    result = np.empty_like(pictures[0])
    return rate(pictures.size, lambda: [cv2.equalizeHist(x, result) for x in pictures])


def equalize_cupy() -> float:
    import cupy

    def equalize(picture: Any) -> Any:
        up_to = cupy.cumsum(cupy.bincount(picture.ravel(), minlength=256))
        table = cupy.rint((up_to - up_to[0]) * (255 / (picture.size - up_to[0])))
        return table.astype("uint8")[picture]

    pictures = dull_pictures()
    return rate(pictures.size, lambda: [equalize(cupy.asarray(x)).get() for x in pictures])
