"""The row of kernels that emit. docs/benchmarks.md gives its method."""

import inputs
import numpy as np
from answers import Output
from inputs import Bytes, Input, MiB
from rows import Row, reading
from runner import ROOT

CHUNK = 256
INPUT_BYTES = 256 * MiB
RESULT_BYTES = 4 * 255 * INPUT_BYTES // (4 * CHUNK)


def pairs(data: Bytes, output: Output) -> bool:
    x = data.view(np.uint32).reshape(-1, CHUNK)
    expected = np.nonzero(x[:, None, :] - x[:, :, None] - np.uint32(1) < 1 << 24)
    return np.array_equal([output["frame"], output["a"], output["b"]], expected)


ROWS = [
    Row(
        name="pairs",
        nodes="[kernel]\nemit = b:u16, a:u16",
        settings=reading(format="u32", shape=CHUNK, preload="device")
        | {"kernel.source": ROOT / "tests/bench/kernels/pairs.c"}
        | {"pipeline.memory": 3 * (INPUT_BYTES + RESULT_BYTES)},
        input=Input(inputs.uniform, INPUT_BYTES, 4 * CHUNK),
        repeat=48,
        is_right=pairs,
        checked=1 / 512,
        ceiling="two passes",
        must_reach=1.5,
        unit="chunks/ms",
        unit_size=1e3,
        per_byte=1 / (4 * CHUNK),
    )
]
