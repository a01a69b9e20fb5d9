"""Times Slipstream beside this machine's ceilings and its peers, and checks its output.

Exits 1 if an output is wrong or a goal is missed. SLIPSTREAM names the program.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import emit_rows
import fusion_rows
import gzip_rows
import library_rows
import loop_rows
import picture_rows
import python_rows
import radio_rows
import rows as basic_rows
import sharing_rows
from peers import select_cupy_gpu
from rows import Row, Settings
from runner import CEILINGS, PROGRAM, RunError, Runner, call, has_gpu
from table import Result, markdown

ROWS = [
    *basic_rows.ROWS,
    *fusion_rows.ROWS,
    *emit_rows.ROWS,
    *gzip_rows.ROWS,
    *picture_rows.ROWS,
    *radio_rows.ROWS,
    *loop_rows.ROWS,
    *sharing_rows.ROWS,
    *library_rows.ROWS,
    *python_rows.ROWS,
]
# By name: the rows that measure themselves, beside another program.
RIVALS = {
    **fusion_rows.RIVALS,
    **gzip_rows.RIVALS,
    **picture_rows.RIVALS,
    **radio_rows.RIVALS,
    **loop_rows.RIVALS,
    **sharing_rows.RIVALS,
    **library_rows.RIVALS,
    **python_rows.RIVALS,
}

RUNS = 3
SCALE_WITHOUT_GPU = 1 / 64
WORKERS = min(8, os.cpu_count() or 1)
# These ceilings depend on what else the host is doing, and can change by a third within seconds.
DRIFTING = {"file read", "upload", "duplex"}


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def parse_arguments() -> tuple[list[Row], argparse.Namespace]:
    names = ", ".join(row.name for row in ROWS)
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {names}.")
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="the rows whose names start so (all)")
    add("--device", help="cuda[:N], cpu or sim (cuda if there is a GPU, else cpu)")
    add("--scale", type=float, help="multiplies sizes and repeats (1; 1/64 with no GPU)")
    add("--set", type=setting, action="append", default=[], metavar="pipeline.KEY=VALUE")
    add("--quick", action="store_true", help="one timed run, no check of the output, no peers")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if not any(row.name.startswith(name) for row in ROWS):
            parser.error(f"no row starts with '{name}'; there are {names}")
    if arguments.scale is not None and not 0 < arguments.scale <= 16:
        parser.error("--scale must be above 0, and at most 16")
    if not PROGRAM.exists():
        parser.error(f"there is no {PROGRAM}; run ./dev build")
    return [row for row in ROWS if row.name.startswith(tuple(arguments.rows) or "")], arguments


@contextmanager
def phase(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)


@contextmanager
def noting_failure(result: Result) -> Iterator[None]:
    """One job that fails does not stop the others."""
    try:
        yield
    except RunError as error:
        print(f"{result.row.name}: {error}", flush=True)
        result.fault = "FAILED"


def write_inputs(runner: Runner, rows: list[Row]) -> None:
    needed = [source(row) for source in (runner.timed_input, runner.checked_input) for row in rows]
    distinct = {source.path(runner.folder): source for source in needed}
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(lambda source: source.write(runner.folder), distinct.values()))


def measure_ceilings(runner: Runner, rows: list[Row]) -> dict[str, float]:
    largest = max(map(runner.timed_input, rows), key=lambda source: source.size)
    names = sorted({row.ceiling for row in rows})
    measured = json.loads(call(CEILINGS, runner.gpu(), largest.path(runner.folder), *names))
    print(f"{measured['gpu']}, {os.cpu_count()} cores")
    return dict(measured["rates"])


def tuning(row: Row, ceilings: dict[str, float]) -> Settings:
    return row.tuned(ceilings[row.ceiling]) if row.tuned and ceilings else {}


def check_output(runner: Runner, ceilings: dict[str, float], result: Result) -> None:
    with noting_failure(result):
        if not runner.is_right(result.row, tuning(result.row, ceilings)):
            result.fault = "WRONG"


def time_job(runner: Runner, ceilings: dict[str, float], result: Result, runs: int) -> None:
    row = result.row
    settings = tuning(row, ceilings)
    nearby: list[float] = []

    def follow_ceiling() -> None:
        if ceilings and row.ceiling in DRIFTING and not row.versus:
            nearby.append(runner.ceiling(row))

    with noting_failure(result):
        timing = runner.time(row, settings, runs, follow_ceiling)
        result.rate = timing.rate * row.per_byte
        result.wall_seconds = timing.wall_seconds
        result.ceiling = statistics.median(nearby) if nearby else ceilings.get(row.ceiling)
        if row.versus and ceilings:
            result.ceiling = runner.time(row, {**settings, **row.versus}, runs).rate * row.per_byte
        plan = "{schedule}, {batches} batches of {batch}, depth {depth}, {seconds:.3f} s"
        print(f"{row.name}: {plan.format(**timing.report)}", flush=True)


def time_peers(runner: Runner, results: list[Result]) -> None:
    for result in results:
        for name, peer in result.row.peers.items():
            try:
                if name == "CuPy" and not select_cupy_gpu(runner.gpu()):
                    continue
                result.peers[name] = peer() * result.row.per_byte
            except Exception as error:  # a peer is optional, and CuPy's errors share no base
                print(f"{result.row.name}: no figure for {name}: {error}")


def measure(runner: Runner, rows: list[Row], quick: bool) -> list[Result]:
    results = [Result(row) for row in rows]
    ceilings: dict[str, float] = {}
    with phase("inputs"):
        write_inputs(runner, rows)
    if runner.gpu() is not None:
        with phase("ceilings"):
            ceilings = measure_ceilings(runner, rows)
    if not quick:
        # Nothing is timed here, so it all runs at once. CuPy compiles its kernels meanwhile.
        with phase("checks"), ThreadPoolExecutor(WORKERS) as pool:
            pool.submit(time_peers, runner, results)
            list(pool.map(partial(check_output, runner, ceilings), results))
        with phase("peers"):
            time_peers(runner, results)
    with phase("jobs"):
        for result in results:
            time_job(runner, ceilings, result, 1 if quick else RUNS)
    return results


def measure_all(runner: Runner, rows: list[Row], quick: bool) -> list[Result]:
    usual = [row for row in rows if row.name not in RIVALS]
    results = measure(runner, usual, quick) if usual else []
    for row in (row for row in rows if row.name in RIVALS):
        results.append(Result(row))
        with phase(row.name), noting_failure(results[-1]):
            RIVALS[row.name](runner, results[-1], 1 if quick else RUNS, not quick)
    return results


def main() -> int:
    rows, arguments = parse_arguments()
    with phase("in all"), tempfile.TemporaryDirectory(prefix="slipstream-bench-") as name:
        folder = Path(name)
        device = arguments.device or ("cuda" if has_gpu(folder) else "cpu")
        scale = arguments.scale or (1 if device.startswith("cuda") else SCALE_WITHOUT_GPU)
        try:
            runner = Runner(folder, device, scale, dict(arguments.set))
            results = measure_all(runner, rows, arguments.quick)
        except (RunError, OSError) as error:
            sys.exit(f"bench: {error}")
    checks = "outputs not checked" if arguments.quick else "outputs checked"
    print(f"\nOn {device} at scale {scale:g}, {checks}:\n\n{markdown(results)}")
    return 0 if all(result.passed() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
