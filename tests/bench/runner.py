"""Runs a row's job through the program, to time it or to check it."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from inputs import Input
from rows import Row, Settings

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SLIPSTREAM", ROOT / "build" / "slipstream")).resolve()
CEILINGS = PROGRAM.parent / "tests" / "bench" / "bench_ceilings"
SCHEDULES = ["serial", "breadth", "slots", "threads", "stages", "graph"]


class RunError(Exception):
    pass


def call(*command: object) -> str:
    """The output of a program that has to succeed."""
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunError(str(error)) from error
    if done.returncode != 0:
        raise RunError(f"exit status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


class Resident:
    """The program kept running, since starting CUDA takes far longer than a short run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        program = PROGRAM.parent / "tests" / "resident"
        self.process = subprocess.Popen(
            program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self) -> "Resident":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def call(self, *command: object) -> str:
        out, errors = self.folder / "out", self.folder / "errors"
        request = json.dumps([str(word) for word in (Path.cwd(), out, errors, *command)])
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin, flush=True)
        if self.process.stdout.readline().strip() != "0":
            raise RunError(errors.read_text().strip())
        return out.read_text()


def has_gpu(folder: Path) -> bool:
    config = folder / "probe.ini"
    config.write_text("[generate]\nframes = 1\n[discard]\n")
    try:
        call(PROGRAM, "run", config, "--device", "cuda")
    except RunError as error:
        print(f"No GPU ({error})")
        return False
    return True


@dataclass(frozen=True)
class Timing:
    rate: float  # bytes of input a second
    wall_seconds: float  # of the whole process
    report: dict[str, Any]  # of the last run


@dataclass(frozen=True)
class Runner:
    folder: Path
    device: str
    scale: float
    overrides: Settings  # a row's own settings win

    def gpu(self) -> int | None:
        backend, _, number = self.device.partition(":")
        return int(number or 0) if backend == "cuda" else None

    def timed_input(self, row: Row) -> Input:
        return row.input.scaled(self.scale)

    def checked_input(self, row: Row) -> Input:
        return row.input.scaled(self.scale * row.checked)

    def ceiling(self, row: Row) -> float:
        path = self.timed_input(row).path(self.folder)
        return float(
            json.loads(call(CEILINGS, self.gpu(), path, row.ceiling))["rates"][row.ceiling]
        )

    def flags(self, settings: Settings) -> list[str]:
        sets = [f"--set={key}={value}" for key, value in {**self.overrides, **settings}.items()]
        return ["--device", self.device, *sets]

    def run(self, row: Row, source: Input, sink: str, settings: Settings) -> dict[str, Any]:
        config = self.folder / f"{row.name}.ini"
        config.write_text(f"[read]\n{row.nodes}\n{sink}\n")
        report = config.with_suffix(".json")
        files = "-i", source.path(self.folder), "--report", report
        call(PROGRAM, "run", config, *files, *self.flags({**row.settings, **settings}))
        return dict(json.loads(report.read_text()))

    def time(
        self, row: Row, settings: Settings, runs: int, before_run: Callable[[], None] = lambda: None
    ) -> Timing:
        on_device = row.settings.get("read.preload") == "device"
        sink = "[discard]" if on_device else f"[write]\npath = {os.devnull}\nformat = u8"
        source = self.timed_input(row)
        repeat = max(1, round(row.repeat * self.scale))
        seconds, wall_seconds = [], []
        for _ in range(runs):
            before_run()
            start = time.perf_counter()
            report = self.run(row, source, sink, {**settings, "read.repeat": repeat})
            wall_seconds.append(time.perf_counter() - start)
            seconds.append(report["seconds"])
            if report["bytes_in"] != source.size * repeat:
                raise RunError(f"read {report['bytes_in']} of {source.size * repeat} bytes")
        rate = source.size * repeat / statistics.median(seconds)
        return Timing(rate, statistics.median(wall_seconds), report)

    def is_right(self, row: Row, settings: Settings) -> bool:
        source = self.checked_input(row)
        output = self.folder / f"{row.name}.npy"
        self.run(row, source, f'[write]\npath = "{output}"', settings)
        right = row.is_right(np.fromfile(source.path(self.folder), np.uint8), np.load(output))
        output.unlink()
        return right
