"""Push and pull from C, beside the bus. docs/benchmarks.md gives the method."""

import statistics
from dataclasses import replace

import answers
import numpy as np
import rows
from rivals import Rivals
from rows import Row
from runner import PROGRAM, Runner, call
from table import Result

PUSH = PROGRAM.parent / "tests" / "bench_push"
BUS = next(row for row in rows.ROWS if row.name == "spectrum-bus")


def push_and_pull(runner: Runner, result: Result, runs: int, checks: bool) -> None:
    row, source = result.row, runner.timed_input(result.row)
    source.write(runner.folder)
    path, config, output = source.path(runner.folder), *(runner.folder / n for n in ("c.ini", "o"))
    config.write_text(f"[read]\nformat = cu8\n{row.nodes}\n[write]\n")
    passes = max(2, round(row.repeat * runner.scale))
    command = PUSH, row.name.removeprefix("push-"), runner.device, config, path, output, passes
    result.rate = source.size / statistics.median(float(call(*command)) for _ in range(runs))
    if runner.gpu() is not None:
        result.ceiling = runner.ceiling(row)
    spectra = np.fromfile(output, np.float32).reshape(-1, answers.BINS)
    if checks and not row.is_right(np.fromfile(path, np.uint8), spectra):
        result.fault = "WRONG"


ROWS: list[Row] = [
    replace(BUS, name=f"push-{mode}", must_reach=0.85, peers={}) for mode in ("lend", "copy")
]
RIVALS: Rivals = {row.name: push_and_pull for row in ROWS}
