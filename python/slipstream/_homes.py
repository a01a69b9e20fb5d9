"""Where an array lives: with NumPy on the host, or with CuPy or PyTorch on a GPU. These classes
hold all that differs between the three. Neither GPU library is imported here."""

import ctypes
import mmap
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from slipstream._dlpack import gpu_of

CLAIMING_THREADS, LEAST_CLAIMED_BYTES = 8, 16 << 20


@dataclass(frozen=True)
class Home:
    """The host; or a GPU, for an array of some other library, whose results go to the host."""

    module: Any = np
    gpu: int | None = None

    @property
    def device(self) -> str | None:
        """The one that can read its arrays."""
        return None if self.gpu is None else f"cuda:{self.gpu}"

    @property
    def keeps_results(self) -> bool:
        return self.module is not np

    def selected(self) -> AbstractContextManager[object]:
        """The methods below need this in force."""
        return nullcontext()

    def stream(self) -> int:
        return 0

    def packed(self, array: Any) -> Any:
        return array

    def empty(self, size: int) -> Any:
        return self.module.empty(size, np.uint8)

    def claim(self, room: Any) -> None:
        """Touches each page of a new array. One thread faults them in slower than results come."""
        if not self.keeps_results and len(room) >= LEAST_CLAIMED_BYTES:
            parts = np.array_split(room[:: mmap.PAGESIZE], CLAIMING_THREADS)
            # Once the main thread has ended, no other can start.
            with suppress(RuntimeError), ThreadPoolExecutor(CLAIMING_THREADS) as threads:
                threads.map(lambda part: part.fill(0), parts)

    def count_to(self, stop: int) -> Any:
        return self.module.arange(stop, dtype=np.int64)

    def borrow(self, address: int, size: int) -> Any:
        """Those bytes, in place."""
        return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(address)), np.uint8)

    def view(self, array: Any, type_name: str) -> Any:
        return array.view(type_name)


def _gpu_bytes(address: int, size: int) -> object:
    interface = {"version": 2, "data": (address, False), "shape": (size,), "typestr": "|u1"}
    return SimpleNamespace(__cuda_array_interface__=interface | {"strides": None})


class CuPy(Home):
    def selected(self) -> Any:
        return self.module.cuda.Device(self.gpu)

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)

    def packed(self, array: Any) -> Any:
        return array if array.flags.c_contiguous else array.copy(order="C")

    def borrow(self, address: int, size: int) -> Any:
        return self.module.asarray(_gpu_bytes(address, size))


class Torch(Home):
    def selected(self) -> Any:
        return self.module.cuda.device(self.gpu)

    def stream(self) -> int:
        return int(self.module.cuda.current_stream().cuda_stream)

    def packed(self, array: Any) -> Any:
        # A tensor may be conjugated or negated by a flag, which DLPack does not carry.
        return array.detach().resolve_conj().resolve_neg().contiguous()

    def empty(self, size: int) -> Any:
        return self.module.empty(size, dtype=self.module.uint8, device=self.device)

    def count_to(self, stop: int) -> Any:
        return self.module.arange(stop, device=self.device)

    def borrow(self, address: int, size: int) -> Any:
        return self.module.as_tensor(_gpu_bytes(address, size), device=self.device)

    def view(self, array: Any, type_name: str) -> Any:
        return array.view(getattr(self.module, type_name))


def home_of(array: object) -> Home:
    gpu = gpu_of(array)
    for name, class_name, kind in (("cupy", "ndarray", CuPy), ("torch", "Tensor", Torch)):
        module = sys.modules.get(name)
        if gpu is not None and module and isinstance(array, getattr(module, class_name)):
            return kind(module, gpu)
    return Home(np, gpu)
