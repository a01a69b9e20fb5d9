"""The files that the jobs read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

KiB, MiB, GiB = 1 << 10, 1 << 20, 1 << 30

# An input repeats one block. Its length is odd, so frames and batches all differ.
BLOCK_BYTES = 4 * MiB + 1


def uniform() -> Bytes:
    return np.random.default_rng(1).integers(0, 256, BLOCK_BYTES, dtype=np.uint8)


def constant() -> Bytes:
    return np.full(BLOCK_BYTES, 7, dtype=np.uint8)


def skewed() -> Bytes:
    """Two values make half of the bytes, the next two a quarter, and so on."""
    random = np.random.default_rng(2)
    values = 94 + 2 * random.geometric(0.5, BLOCK_BYTES) + random.integers(0, 2, BLOCK_BYTES)
    return values.astype(np.uint8)


def dull() -> Bytes:
    """Pixels of low contrast, which equalising changes."""
    return np.random.default_rng(3).normal(110, 12, BLOCK_BYTES).astype(np.uint8)


def gaussian_floats() -> Bytes:
    values = np.random.default_rng(4).normal(0, 2, BLOCK_BYTES // 4 + 1)
    return values.astype(np.float32).view(np.uint8)


@dataclass(frozen=True)
class Input:
    block: Callable[[], Bytes]
    size: int
    unit: int  # the bytes of a frame or a group, which divide `size`

    def scaled(self, factor: float) -> "Input":
        return replace(self, size=max(1, round(self.size * factor / self.unit)) * self.unit)

    def path(self, folder: Path) -> Path:
        return folder / f"{self.block.__name__}-{self.size}"

    def write(self, folder: Path) -> None:
        block = self.block()
        with self.path(folder).open("wb") as file:
            for start in range(0, self.size, block.size):
                file.write(block[: self.size - start].data)
