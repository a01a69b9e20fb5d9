"""Several configs in one run: their flags, their failures, and how they share a device."""

import json
from pathlib import Path

import numpy as np
import pytest
from background import running, stop, wait_for_size
from conftest import DEVICES, ROOT, SCHEDULES, Slipstream

JOB, HOG = (ROOT / "samples" / "lessons" / f"{name}.ini" for name in ("job", "hog"))
SPECTRUM = "[read]\n[window]\nsize = {}\nshape = rect\n[fft]\n[power]\n[write]\n"
DOUBLE = "[read]\n[twice]\ntype = map\nexpr = 2 * x\n[write]\n"
SUMS = "[read]\n[scan]\nalong = time\ninclusive = yes\n[write]\n"


@pytest.fixture(params=[device for device in DEVICES if device != "cpu"])
def gpu(request, tmp_path):
    """A device that has multiprocessors, real or modelled."""
    return Slipstream(tmp_path, request.param)


@pytest.fixture
def values(tmp_path):
    array = np.random.default_rng(1).integers(-99, 99, 6000).astype(np.float32)
    np.save(tmp_path / "in.npy", array)
    (tmp_path / "double.ini").write_text(DOUBLE)
    (tmp_path / "sums.ini").write_text(SUMS)
    return array


def together(program, *arguments, **options):
    """The report, and standard error."""
    flags = "--device", program.device, "--report", "report.json"
    done = program.call("run", *arguments, *flags, **options)
    return program.report() if (program.folder / "report.json").exists() else None, done.stderr


BOTH = "double.ini", "sums.ini", "-i", "read=in.npy"
APART = "-o", "double:write=a.npy", "-o", "sums:write=b.npy"


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_config_gives_its_own_answer(slipstream, values, schedule):
    report, text = together(slipstream, *BOTH, *APART, "--schedule", schedule, "--batch", 100)
    assert np.array_equal(np.load(slipstream.folder / "a.npy"), 2 * values)
    assert np.array_equal(np.load(slipstream.folder / "b.npy"), np.cumsum(values))
    assert report["status"] == "done"
    assert [(r["config"], r["batches"], r["outputs"]) for r in report["runs"]] == [
        ("double.ini", 60, ["a.npy"]),
        ("sums.ini", 60, ["b.npy"]),
    ]
    assert "config    double.ini" in text
    assert "config    sums.ini" in text


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_compiled_code_and_cufft_run_on_reserved_multiprocessors(gpu, values, schedule):
    flags = ["--set=fused:pipeline.sms=9", "--set=plain:pipeline.sms=8", "--batch=600"]
    for name, size in ("fused", 64), ("plain", 100):
        (gpu.folder / f"{name}.ini").write_text(SPECTRUM.format(size))
        flags += [f"{name}.ini", "-o", f"{name}:write={name}.npy"]
    flags += ["--set=double:pipeline.priority=low", "--set=sums:pipeline.priority=high"]
    report, _ = together(gpu, *flags, *BOTH, *APART, "--schedule", schedule, "--depth=2")
    for name, size in ("fused", 64), ("plain", 100):
        want = abs(np.fft.rfft(values[: values.size // size * size].reshape(-1, size))) ** 2
        assert abs(np.load(gpu.folder / f"{name}.npy") - want).max() <= 1e-5 * want.max()
    assert np.array_equal(np.load(gpu.folder / "a.npy"), 2 * values)
    assert np.array_equal(np.load(gpu.folder / "b.npy"), np.cumsum(values))
    fused, plain, first, second = (run["sms"] for run in report["runs"])
    assert 9 <= fused <= 16
    assert plain == 8
    assert first == second > 0


def test_a_loop_gives_the_same_bits_on_reserved_multiprocessors(gpu):
    loop = JOB.with_name("loops.ini")
    outputs = "-o", "loops:x.result=a.npy", "-o", "loops-2:x.result=b.npy"
    together(gpu, loop, loop, *outputs, "--set=loops:pipeline.sms=8")
    together(gpu, loop, "-o", "x.result=alone.npy")
    alone = np.load(gpu.folder / "alone.npy")
    assert np.array_equal(np.load(gpu.folder / "a.npy"), alone)
    assert np.array_equal(np.load(gpu.folder / "b.npy"), alone)


def test_a_plain_node_means_every_config_that_has_it_and_a_bare_path_the_first(host, values):
    flags = "-o", "a.npy", "-o", "sums:write=b.npy", "-o", "scan=c.npy", "--set=twice.expr=3*x"
    report, _ = together(
        host, *BOTH, *flags, "--set=pipeline.depth=2", "--set=sums:pipeline.batch=7"
    )
    assert np.array_equal(np.load(host.folder / "a.npy"), 3 * values)
    assert [run["outputs"] for run in report["runs"]] == [["a.npy"], ["b.npy", "c.npy"]]
    assert [(run["depth"], run["batch"] == 7) for run in report["runs"]] == [(2, False), (2, True)]


def test_one_config_may_run_twice(host, values):
    flags = "-i", "read=in.npy", "-o", "double:write=a.npy", "-o", "double-2:write=b.npy"
    together(host, "double.ini", "double.ini", *flags, "--set=double-2:twice.expr=-x")
    assert np.array_equal(np.load(host.folder / "a.npy"), 2 * values)
    assert np.array_equal(np.load(host.folder / "b.npy"), -values)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "write=a.npy"], "[write] writes the same file"),
        (["-o", "a.npy", "-o", "sums:write=./a.npy"], "(the clash is with double.ini)"),
        (["-o", "sums.ini", "-o", "sums:write=b.npy", "--set=write.format=f32"], "the config"),
        (["-o", "write=-", "--set=write.format=f32"], "standard output"),
        (["-o", "a.npy", "-o", "sums:write=report.json", "--set=write.format=f32"], "--report"),
        ([*APART, "--set=nothing.size=1"], "no config has a node 'nothing'"),
        ([*APART, "--set=sum:scan.along=time"], "double:NODE or sums:NODE"),
        ([*APART, "--set=sums:twice.expr=x"], "sums.ini: --set"),
        ([*APART, "--set=scan.sise=1"], "unknown key 'sise'"),
        ([*APART, "--set=pipeline.priority=7"], "high"),
        ([*APART, "--set=pipeline.sms=0"], "sms"),
        ([*APART, "--drop-wait=1"], "one config at a time"),
        ([*APART, "in.npy"], "a data file goes after -i\n"),
        ([*APART, "capture.cu8"], "name an input with -i"),
        ([*APART, *["sums.ini"] * 63], "the limit is 64"),
    ],
)
def test_wrong_usage_runs_none_of_them(sim, values, flags, message):
    before = {path: path.read_bytes() for path in sim.folder.iterdir()}
    assert message in together(sim, *BOTH, *flags, status=2)[1]
    assert {path: path.read_bytes() for path in sim.folder.iterdir()} == before


def test_one_config_may_not_write_what_another_reads(host, values):
    np.save(host.folder / "a.npy", values)
    flags = "double.ini", "sums.ini", "-i", "in.npy", "-i", "sums:read=a.npy", *APART
    assert "the same file" in together(host, *flags, status=2)[1]
    assert np.array_equal(np.load(host.folder / "a.npy"), values)


@pytest.mark.parametrize(
    "flags", [["-o", "in.npy"], ["-o", "late.ini"], ["-o", "a.npy", "--report", "in.npy"]]
)
def test_the_files_of_a_config_that_drops_out_are_still_guarded(host, values, flags):
    late = "[a]\ntype = read\npath = missing.npy\n[b]\ntype = read\npath = i*.npy\n"
    (host.folder / "late.ini").write_text(late + "[lookup]\nfrom = a, b\n[discard]\n")
    (host.folder / "made.ini").write_text("[generate]\nframes = 9\n[write]\nformat = npy\n")
    before = {path: path.read_bytes() for path in host.folder.iterdir()}
    done = host.call("run", "made.ini", "late.ini", "--device", "cpu", *flags, status=2)
    assert "choose another path" in done.stderr
    assert {path: path.read_bytes() for path in host.folder.iterdir()} == before


@pytest.mark.parametrize(
    "failure",
    [
        ["-i", "double:read=missing.npy", "-o", "a.npy"],
        ["-i", "in.npy", "-o", "no/such/folder.npy"],
        ["-i", "in.npy", "-o", "/dev/full", "--set=double:write.format=f32", "--batch=100"],
    ],
    ids=["at load", "at set-up", "while running"],
)
def test_one_failing_does_not_lose_the_output_of_another(slipstream, values, failure):
    sound = "-i", "sums:read=in.npy", "-o", "sums:write=b.npy", "--trace", "trace.json"
    report, text = together(slipstream, "double.ini", "sums.ini", *failure, *sound, status=1)
    assert np.array_equal(np.load(slipstream.folder / "b.npy"), np.cumsum(values))
    assert [report["status"], *(run["status"] for run in report["runs"])] == [
        "failed",
        "failed",
        "done",
    ]
    assert report["error"].startswith("double.ini")
    assert text.count(report["error"]) == 1


def test_one_that_drops_out_may_name_a_pipe(host, values):
    flags = "-i", "double:read=missing.npy", "-o", "/dev/stdout", "--set=double:write.format=f32"
    flags += "-i", "sums:read=in.npy", "-o", "sums:write=b.npy"
    assert "missing.npy" in together(host, "double.ini", "sums.ini", *flags, status=1)[1]
    assert np.array_equal(np.load(host.folder / "b.npy"), np.cumsum(values))


def test_every_failure_is_told(host, values):
    report, text = together(
        host, "double.ini", "sums.ini", "-i", "read=missing.npy", *APART, status=1
    )
    assert [text.count(run["error"]) for run in report["runs"]] == [1, 1]


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_an_idle_live_source_holds_nobody_up_and_a_signal_stops_all(host, values, device):
    flags = "-i", "-", "--set=double:read.format=f32", "-i", "sums:read=in.npy", *APART
    host.device, sums = device, host.folder / "b.npy"
    with running(host, Path("double.ini"), "sums.ini", *flags) as process:
        wait_for_size(sums, (host.folder / "in.npy").stat().st_size)
        stop(process)
    assert np.array_equal(np.load(sums), np.cumsum(values))


def test_more_multiprocessors_than_there_are_is_an_error(gpu):
    _, text = together(gpu, JOB, "--set=pipeline.sms=9999", status=2)
    assert "sms = 9999, but " in text
    every = int(text.split("has only ")[1].split()[0])
    assert together(gpu, JOB, f"--set=pipeline.sms={every}")[0]["sms"] == every
    assert "reserved all" in together(gpu, JOB, HOG, f"--set=job:pipeline.sms={every}", status=2)[1]
    _, text = together(gpu, JOB, HOG, f"--set=pipeline.sms={every // 2 + 1}", status=2)
    assert "other configs have reserved" in text
    job, hog = together(gpu, JOB, HOG, "--set=job:pipeline.sms=1")[0]["runs"]
    assert job["sms"] + hog["sms"] == every


def test_check_says_what_would_be_granted(sim):
    command = "check", JOB, "--device=sim", "--set=pipeline.sms=9"
    assert b"on 16 multiprocessors of its own" in sim.call(*command).stdout
    assert json.loads(sim.call(*command, "--json").stdout)["sms"] == 16


@pytest.mark.parametrize("setting", ["sms=16", "priority=high"])
def test_the_cpu_warns_that_it_cannot_share(host, setting):
    report, text = together(host, JOB, f"--set=pipeline.{setting}")
    assert f"warning: --set: [pipeline] '{setting.split('=')[0]}' is for a GPU" in text
    assert report["sms"] is None


def test_sim_shows_what_priority_and_reservation_are_worth(sim):
    def worst_us(*flags):
        report = together(sim, JOB, *flags)[0]
        return report.get("runs", [report])[0]["latency_us"]["max"]

    wave_us, alone = 150, worst_us()
    assert worst_us(HOG) > 4 * wave_us
    for flag in "--set=job:pipeline.priority=high", "--set=hog:pipeline.priority=low":
        assert wave_us / 2 < worst_us(HOG, flag) < wave_us + 2 * alone
    assert worst_us(HOG, "--set=job:pipeline.priority=high", "--set=bulk.time=30us") < 100
    assert worst_us(HOG, "--set=job:pipeline.sms=16") == alone


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_shared_run_on_sim_repeats_exactly(sim, seed):
    """Many times, since the moment at which each config's thread ends is up to the host."""

    def times():
        runs = together(sim, JOB, HOG, JOB, HOG, "--seed", seed, "--depth=3")[0]["runs"]
        return repr([(run["seconds"], run["latency_us"]) for run in runs])

    assert len({times() for _ in range(30)}) == 1


def test_a_trace_stacks_the_configs(slipstream):
    together(slipstream, JOB, HOG, "--trace=t.json", "--trace=t.svg")
    trace = json.loads((slipstream.folder / "t.json").read_text())
    assert [run["name"] for run in trace["otherData"]["runs"]] == ["job", "hog"]
    ops = [(e["pid"], e["name"]) for e in trace["traceEvents"] if e["ph"] == "X"]
    assert (ops.count((1, "work")), ops.count((2, "bulk"))) == (12, 4)
    assert ">hog</text>" in (slipstream.folder / "t.svg").read_text()


def test_a_wild_address_in_one_fails_another_only_if_the_gpu_faults(slipstream, values):
    wild = "float kernel(const float *x, size_t i) { return x[(long)(x[0] > 0) << 44]; }"
    (slipstream.folder / "k.c").write_text(wild)
    (slipstream.folder / "wild.ini").write_text("[read]\n[kernel]\nsource = k.c\n[discard]\n")
    flags = "-i", "read=in.npy", "-o", "b.npy", "--set=sums:pipeline.batch=10"
    wild, sums = together(slipstream, "wild.ini", "sums.ini", *flags, status=1)[0]["runs"]
    assert "[kernel]" in wild["error"]
    assert sums["status"] == "done" or slipstream.device.startswith("cuda")
    kept = np.load(slipstream.folder / "b.npy")
    assert np.array_equal(kept, np.cumsum(values)[: len(kept) if sums["error"] else None])
