"""The Python module in a process of its own: signals, exit, fork and the locale."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from conftest import DEVICES, ROOT
from formats import needs_ffmpeg
from python_jobs import FOREVER, RUNNING_SUM

pytestmark = pytest.mark.filterwarnings("ignore:.*the input is empty")


def python(script, folder, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables
    modules = "atexit, locale, os, signal, sys, threading, slipstream"
    command = [sys.executable, "-c", f"import {modules}\n{script}"]
    return subprocess.Popen(command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE)


def printed_by(child):
    with child:
        try:
            printed = child.communicate(timeout=60)[0]
        finally:
            child.kill()
    assert child.returncode == 0
    return printed


PRINT_SUMS = f'print(slipstream.run({RUNNING_SUM!r}, {{"read": [1, 2]}})["write"])'


@pytest.mark.parametrize(
    "config",
    [
        "[read]\npath = pipe\nformat = u8\n[write]",  # waits for frames
        "[read]\npath = pipe\nformat = npy\n[write]",  # waits for a header, so it never starts
    ],
)
@pytest.mark.parametrize(
    ("handler", "raised"),
    [
        ("signal.default_int_handler", "KeyboardInterrupt"),
        ("lambda *_: sys.exit()", "SystemExit"),
        ("lambda *_: pipeline.close()", "slipstream.ConfigError"),
    ],
)
def test_a_signal_interrupts_a_wait(tmp_path, config, handler, raised):
    os.mkfifo(tmp_path / "pipe")
    script = f"""
signal.signal(signal.SIGINT, {handler})
pipeline = slipstream.Pipeline({config!r})
try:
    pipeline.finish()
except {raised}:
    {PRINT_SUMS}
"""
    with python(script, tmp_path) as child, open(tmp_path / "pipe", "w"):
        child.send_signal(signal.SIGINT)
        assert printed_by(child) == "[1 3]\n"


@pytest.mark.parametrize("handler", ["pipeline.close()", "raise KeyboardInterrupt"])
def test_a_signal_may_come_at_any_call(tmp_path, handler):
    """A profiler runs the handler where Python would: as a function starts, or one in C returns."""
    script = f"""
import itertools, numpy.ma
def profile(frame, event, _):
    if event in ("call", "c_return") and next(moments) == chosen:
        {handler}
for chosen in itertools.count():
    pipeline, moments = slipstream.Pipeline({RUNNING_SUM!r}, device="cpu"), itertools.count()
    try:
        sys.setprofile(profile)
        with pipeline:
            pieces = pipeline.push({{"read": [1, 2]}}), pipeline.finish()
        assert [n for piece in pieces for n in piece["write"]] == [1, 3]
    except (KeyboardInterrupt, slipstream.ConfigError):
        pass
    sys.setprofile(None)
    pipeline.close()
    if next(moments) <= chosen:
        break
print(chosen > 100)
"""
    assert printed_by(python(script, tmp_path)) == "True\n"


@pytest.mark.parametrize("use", ["pass", "threading.Thread(target=run, daemon=True).start()"])
def test_python_exits_with_a_run_under_way_and_its_file_is_whole(tmp_path, use):
    config = FOREVER + "[write]\n[sum]\nfrom = generate\nover = 1k\n[kept]\ntype = write"
    script = f"""
pipeline = slipstream.Pipeline({config!r}, options={{"kept.path": "sums.npy"}})
pipeline.pull(60)
def run():
    for _ in pipeline:
        pass
{use}
"""
    printed_by(python(script, tmp_path))
    sums = np.load(tmp_path / "sums.npy")
    assert len(sums) > 0
    assert (tmp_path / "sums.npy").read_bytes().endswith(b"\n" + sums.tobytes())


def test_a_thread_runs_one_after_the_main_thread_has_ended(tmp_path):
    script = f"""
def run():
    threading.main_thread().join()
    {PRINT_SUMS}
threading.Thread(target=run).start()
"""
    assert printed_by(python(script, tmp_path)) == "[1 3]\n"


def test_such_a_thread_takes_large_results_too(tmp_path):
    script = """
import numpy as np
def run():
    threading.main_thread().join()
    x = np.ones(1 << 23, "f4")
    print(slipstream.run("[read]\\n[write]", inputs={"read": x})["write"].sum(dtype="i8"))
threading.Thread(target=run).start()
"""
    assert printed_by(python(script, tmp_path)) == f"{1 << 23}\n"


def test_a_forked_child_leaves_its_parent_s_run_alone(tmp_path):
    script = f"""
with slipstream.Pipeline({RUNNING_SUM + "path = sums.npy"!r}, device="cpu") as pipeline:
    pipeline.push({{"read": [1, 2]}})
    if os.fork() == 0:
        signal.alarm(50)
        try:
            pipeline.finish()
        except slipstream.ConfigError:
            {PRINT_SUMS}
        sys.exit()
    assert os.wait()[1] == 0
    pipeline.push({{"read": [3]}})
    pipeline.finish()
"""
    assert printed_by(python(script, tmp_path)) == "[1 3]\n"
    assert np.load(tmp_path / "sums.npy").tolist() == [1, 3, 6]


def test_code_compiles_in_a_program_that_ignores_its_children(tmp_path):
    script = """
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for expr in "x + 1", "x +":
    try:
        config = f"[read]\\n[map]\\nexpr = {expr}\\n[write]"
        print(slipstream.run(config, {"read": [1]}, device="cpu")["write"])
    except slipstream.ConfigError:
        print("refused")
"""
    child = python(script, tmp_path, SLIPSTREAM_CACHE=str(tmp_path))
    assert printed_by(child) == "[2]\nrefused\n"


@needs_ffmpeg
def test_such_a_program_is_warned_that_ffmpeg_may_not_have_finished(tmp_path):
    script = """
import warnings
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
with warnings.catch_warnings(record=True) as caught:
    slipstream.run("[generate]\\nsignal = video\\nto = u8\\n[write]\\npath = a.avi", device="cpu")
print(*(warning.message for warning in caught))
"""
    assert "cannot tell whether ffmpeg finished a.avi" in printed_by(python(script, tmp_path))


@pytest.mark.parametrize("keys", ["", "rate = 1k\npace = yes\noverrun = drop"])
@pytest.mark.parametrize("device", DEVICES)
def test_a_decimal_comma_changes_no_number(device, tmp_path, keys):
    numeric = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "ascii").write_text("CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
    command = ["localedef", "-c", "-f", tmp_path / "ascii", tmp_path / "comma"]
    subprocess.run(command, input=numeric, text=True)  # its status tells of the parts left out
    (tmp_path / "x.csv").write_text("1.5\n2.25\n")
    config = f"[read]\npath = x.csv\n{keys}\n[convert]\nscale = 0.5\n[write]\npath = y.csv"
    script = f"""
locale.setlocale(locale.LC_NUMERIC, "comma")
slipstream.run({config!r}, device={device!r})
print(locale.str(0.5))
"""
    assert printed_by(python(script, tmp_path, LOCPATH=str(tmp_path))) == "0,5\n"
    assert (tmp_path / "y.csv").read_text() == "frame,value\n0,0.75\n1,1.125\n"
