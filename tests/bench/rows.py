"""The rows of the table. docs/benchmarks.md gives the method of each."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import answers
import inputs
import peers
from inputs import Bytes, GiB, Input, MiB

Settings = Mapping[str, object]  # NODE.KEY and its value, as --set takes them


@dataclass(frozen=True)
class Row:
    name: str
    nodes: str  # the sections between [read] and the sink
    settings: Settings
    input: Input
    repeat: int  # enough for a run of 0.1 s on an H100
    is_right: Callable[[Bytes, answers.Output], bool]
    checked: float  # the share of the input that is compared
    ceiling: str  # its name in ceilings.cu
    must_reach: float
    unit: str = "GB/s"
    unit_size: float = 1e9  # in what the ceiling counts
    shows_time: bool = False  # its figures are the inverse of its rates, in `unit_size` seconds
    per_byte: float = 1  # what the ceiling counts, for each byte of input
    peers: Mapping[str, Callable[[], float]] = field(default_factory=dict)
    tuned: Callable[[float], Settings] | None = None  # more settings, given the ceiling
    versus: Settings | None = None  # if given, the goal is a ratio to a run with these changes


def reading(**options: object) -> dict[str, object]:
    return {f"read.{key}": value for key, value in options.items()}


SPECTRUM = f"""
[convert]
[window]
size = {answers.BINS}
[fft]
[power]
[mean]
over = {answers.AVERAGED}
"""
SPECTRUM_BYTES = 2 * answers.BINS * answers.AVERAGED


def spectra() -> list[Row]:
    row = partial(Row, nodes=SPECTRUM, is_right=answers.spectrum)
    preloaded = partial(row, input=Input(inputs.uniform, 256 * MiB, SPECTRUM_BYTES), checked=1 / 2)
    return [
        row(
            name="spectrum-file",
            settings=reading(format="cu8"),
            input=Input(inputs.uniform, 4 * GiB, SPECTRUM_BYTES),
            repeat=1,
            checked=1 / 32,
            ceiling="file read",
            must_reach=0.8,
            peers={"CuPy": peers.spectrum_plain},
        ),
        preloaded(
            name="spectrum-bus",
            settings=reading(format="cu8", preload="host"),
            repeat=32,
            ceiling="upload",
            must_reach=0.9,
            peers={"CuPy": peers.spectrum_tuned},
        ),
        preloaded(
            name="spectrum-unfused",
            settings={**reading(format="cu8", preload="device"), "pipeline.fuse": "no"},
            repeat=48,
            ceiling="cuFFT chain",
            must_reach=0.55,
            unit="Gsample/s",
            per_byte=1 / 2,
            peers={"CuPy": peers.spectrum_on_device},
        ),
    ]


def histogram(block: Callable[[], Bytes]) -> Row:
    return Row(
        name=f"histogram-{block.__name__}",
        nodes=f"[histogram]\nover = {answers.CHUNK}",
        settings=reading(format="u8", preload="device"),
        input=Input(block, GiB, answers.CHUNK),
        repeat=320,
        is_right=answers.histograms,
        checked=1 / 4,
        ceiling="memory read",
        must_reach=0.95,
    )


FRAME = (1 << 24,)  # 1 GiB of u32 is 16 of these


def words_row(shape: tuple[int, ...]) -> "partial[Row]":
    """What the rows that set u32 on the device against CUB have in common."""
    return partial(
        Row,
        settings=reading(format="u32", preload="device")
        | (reading(shape=shape[0]) if shape else {}),
        input=Input(inputs.uniform, GiB, 4 * math.prod(shape)),
        checked=1 / 8,
        must_reach=0.95,
    )


def scan(name: str, shape: tuple[int, ...]) -> Row:
    return words_row(shape)(
        name=f"scan-{name}",
        nodes=f"[scan]\nalong = {'frame' if shape else 'time'}",
        repeat=96,
        is_right=partial(answers.scan, shape=shape),
        ceiling="CUB scan",
        per_byte=(4 + 8) / 4,
    )


def compact(name: str, shape: tuple[int, ...], percent: int) -> Row:
    below = 2**32 * percent // 100
    record_bytes = (4 if shape else 8) + 4  # an index or a frame number, and the value
    per_byte = 1 + percent / 100 * record_bytes / 4
    return words_row(shape)(
        name=f"compact-{name}-{percent}",
        nodes=f"[compact]\nbelow = {below}",
        repeat=round(288 / per_byte),
        is_right=partial(answers.compact, shape=shape, below=below),
        ceiling=f"CUB select {percent}%",
        per_byte=per_byte,
    )


PICTURE_BYTES = math.prod(answers.PICTURE)

EQUALIZE = Row(
    name="equalize",
    nodes="[equalize]",
    settings=reading(format="u8", shape="x".join(map(str, answers.PICTURE)), preload="host"),
    input=Input(inputs.dull, 128 * PICTURE_BYTES, PICTURE_BYTES),
    repeat=24,
    is_right=answers.equalized,
    checked=1 / 2,
    ceiling="duplex",
    must_reach=0.85,
    unit="frames/s",
    unit_size=PICTURE_BYTES,
    peers={"OpenCV": peers.equalize_opencv, "CuPy": peers.equalize_cupy},
)

OVERLAP_BYTES = 16 * MiB

OVERLAP = Row(
    name="overlap",
    nodes="[spin]\ntime = 1ms",
    settings=reading(format="u8", shape=OVERLAP_BYTES, preload="host")
    | {"pipeline.batch": 1, "pipeline.schedule": "stages"},
    tuned=lambda ceiling: {"spin.time": f"{1e6 * OVERLAP_BYTES / ceiling:.0f}us"},
    input=Input(inputs.uniform, 256 * MiB, OVERLAP_BYTES),
    repeat=20,
    is_right=answers.unchanged,
    checked=1 / 2,
    ceiling="upload",
    must_reach=1.8,
    versus={"pipeline.schedule": "serial"},
)

ROWS = [
    *spectra(),
    histogram(inputs.uniform),
    histogram(inputs.constant),
    histogram(inputs.skewed),
    scan("time", ()),
    scan("frames", FRAME),
    compact("scalars", (), 1),
    compact("scalars", (), 50),
    compact("frames", FRAME, 1),
    compact("frames", FRAME, 50),
    EQUALIZE,
    OVERLAP,
]
