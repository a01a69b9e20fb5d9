"""Seeded signals, pictures and video for the gallery."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

Array = NDArray[Any]

AUDIO_RATE = 16000
HEIGHT, WIDTH = 144, 224


def noise(*shape: int, seed: int = 1) -> Array:
    return np.random.default_rng(seed).normal(size=shape)


def times(seconds: float, rate: float) -> Array:
    return np.arange(round(seconds * rate)) / rate


def tone(hz: Array | float, t: Array) -> Array:
    """Its frequency may change with time."""
    return np.asarray(np.exp(2j * np.pi * np.cumsum(np.broadcast_to(hz, t.shape)) * t[1]))


def in_noise(x: Array, level: float = 0.01) -> Array:
    return np.asarray(x + level * (noise(x.size) + 1j * noise(x.size, seed=2)), np.complex64)


def band(seconds: float = 0.1) -> Array:
    """At 2 MS/s: a carrier, a warbling station, a sweep, and bursts."""
    t = times(seconds, 2e6)
    share = t / seconds
    return in_noise(
        0.1 * tone(-700e3, t)
        + 0.2 * tone(-300e3 + 60e3 * np.sin(6 * np.pi * share), t)
        + 0.05 * tone(50e3 + 350e3 * share, t)
        + 0.2 * tone(650e3, t) * (share * 5 % 1 < 0.3)
    )


def station(kind: str) -> Array:
    """At 2.4 MS/s, 250 kHz above the centre: 440 Hz and its third harmonic."""
    t = times(0.4, 2.4e6)
    sound = 0.6 * tone(440, t) + 0.3 * tone(1320, t)
    carried = {"fm": tone(75e3 * sound.real, t), "am": 1 + 0.8 * sound.real, "ssb": sound}[kind]
    return in_noise(0.4 * carried * tone(250e3, t))


def pulses() -> Array:
    """Five short ones, in noise that rises fourfold."""
    x = in_noise(np.zeros(4000)) * np.linspace(1, 4, 4000)
    x[400::800] = np.linspace(0.08, 0.3, 5)
    return np.asarray(x, np.complex64)


def transmissions() -> Array:
    """Three, keyed on and off."""
    n = np.arange(30000)
    return in_noise((0.2 + n / 1e5) * (abs(n % 10000 - 5000) < 1000 + n // 20) * (n % 400 < 250))


def pulsar() -> Array:
    """A pulse of a fifth of the noise, 29.7 times a second, after room for a header."""
    t = np.arange(1 << 17) / 6103.515625
    series = noise(t.size) + 0.2 * (t * 29.7 % 1 < 0.12)
    return np.frombuffer(bytes(318) + series.astype("<f4").tobytes(), np.uint8)


def birdsong() -> Array:
    t = times(2, AUDIO_RATE)
    hz = 2200 + 500 * np.sin(2 * np.pi * 7 * t) * t / 2 + 700 * signal.sawtooth(2 * np.pi * 2 * t)
    song = (tone(hz, t) + 0.2 * tone(2 * hz, t)).real * np.sin(2 * np.pi * t) ** 2
    return np.asarray(0.4 * song + 1e-4 * noise(t.size), np.float32)


def scene(shift: int = 0) -> Array:
    """From 0 to 1: rings, a chessboard, and a ball that `shift` moves."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    rings = 0.5 + 0.3 * np.cos(np.hypot(y - 72, x - 56) ** 2 / 90)
    board = 0.25 + 0.5 * ((y // 16 + x // 16) % 2)
    picture = np.where(x >= 112, board, np.where(np.hypot(y - 72, x - 56) < 50, rings, 0.4))
    return np.where(np.hypot(y - 100, x - 130 - shift) < 20, 0.95, picture)


def as_bytes(picture: Array) -> Array:
    return np.asarray(np.clip(np.rint(255 * picture), 0, 255), np.uint8)


def shaded() -> Array:
    return np.asarray(scene() * np.linspace(0.15, 1, WIDTH))


def blurred() -> Array:
    return as_bytes(ndimage.gaussian_filter(scene(), 2))


def glow() -> Array:
    """A warm corner, and hot pixels."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return as_bytes(
        0.5 * np.exp(-np.hypot(y, x) / 70) + 0.5 * (noise(HEIGHT, WIDTH) > 2.3) * (x > 60)
    )


def plate() -> Array:
    """A hot disc and a cold bar; the other cells are free."""
    y, x = np.mgrid[:36, :56]
    cells = np.where(np.hypot(y - 12, x - 14) < 5, 1, np.where((x == 42) & (y > 12), 0, np.nan))
    return np.asarray(cells[None], np.float32)
