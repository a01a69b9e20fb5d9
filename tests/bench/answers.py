"""Whether a job's output is right for its input, by NumPy, SciPy and OpenCV."""

from typing import Any

import cv2
import numpy as np
import scipy.fft
from inputs import Bytes, KiB
from numpy.typing import NDArray

Output = NDArray[Any]

BINS, AVERAGED = 1024, 16
CHUNK = 512 * KiB
PICTURE = (1080, 1920)


def spectrum(data: Bytes, output: Output, bins: int = BINS) -> bool:
    taper = np.hanning(bins + 1)[:-1].astype(np.float32)
    samples = ((data - np.float32(127.5)) / np.float32(127.5)).view(np.complex64)
    spectra = scipy.fft.fft(samples.reshape(-1, AVERAGED, bins) * taper, overwrite_x=True)
    power = (spectra.real**2 + spectra.imag**2).mean(axis=1)
    return bool(output.shape == power.shape and abs(output - power).max() <= 1e-5 * power.max())


def histograms(data: Bytes, output: Output) -> bool:
    counts = [np.bincount(chunk, minlength=256) for chunk in data.reshape(-1, CHUNK)]
    return np.array_equal(output, counts)


def scan(data: Bytes, output: Output, shape: tuple[int, ...]) -> bool:
    values = data.view(np.uint32).reshape(-1, *shape)
    return np.array_equal(output, values.cumsum(axis=-1, dtype=np.uint64) - values)


def compact(data: Bytes, output: Output, shape: tuple[int, ...], below: int) -> bool:
    values = data.view(np.uint32).reshape(-1, *shape)
    places = np.nonzero(values < below)
    columns: dict[str, Output] = {
        **dict(zip(("frame", "index"), places, strict=False)),
        "value": values[places],
    }
    return output.dtype.names == tuple(columns) and all(
        np.array_equal(output[name], column) for name, column in columns.items()
    )


def equalized(data: Bytes, output: Output) -> bool:
    return np.array_equal(output, [cv2.equalizeHist(x) for x in data.reshape(-1, *PICTURE)])


def unchanged(data: Bytes, output: Output) -> bool:
    return np.array_equal(output.ravel(), data)
