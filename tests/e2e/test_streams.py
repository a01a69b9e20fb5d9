"""The ends of a stream, joins, repeats, and the settings that must never change an answer."""

import json
import os
import select
import time
from pathlib import Path

import numpy as np
import pytest
from background import running, wait_for_size
from conftest import SCHEDULES
from formats import assert_same, noise, sets
from numpy.lib.stride_tricks import sliding_window_view

PRELOADS = ["no", "host", "device"]

# Every way to remember earlier frames: two carries on one edge, and three kinds of state.
REMEMBERING = """
    [read]
    [diff]

    [window]
    from = read
    shape = rect
    size = 24
    overlap = 19

    [sum]
    over = 4

    [scan]
    from = read
    along = time
    inclusive = yes

    [max]
    from = read
"""
REMEMBERED = ["diff", "sum", "scan", "max"]

MASKED = "[values]\ntype = read\n[mask]\ntype = read\n[compact]\nfrom = values, mask\n"


def samples(count, seed=1):
    return noise(count, np.int8, seed).astype(np.int16)


def assert_remembered(outputs, x):
    windows = sliding_window_view(x.astype(np.int64), 24)[::5]
    expected = [
        abs(np.diff(x, prepend=x[:1])),
        np.add.reduceat(windows, np.arange(0, len(windows), 4)),
        np.cumsum(x, dtype=np.int64),
        x.max(keepdims=True),
    ]
    for got, want in zip(outputs, expected, strict=True):
        assert_same(got, want)


def assert_masked(records, values, mask):
    assert_same(records["frame"], np.flatnonzero(mask))
    assert_same(records["value"], values[mask != 0])


def plan_of(host, config, *flags):
    done = host.call("check", host.config(config), "--device", "sim", "--json", *flags)
    return json.loads(done.stdout)


@pytest.mark.parametrize("batch", [1, 7, 500, 501, 502, 4096])
def test_state_and_carries_ignore_where_batches_end(slipstream, batch):
    x = samples(501)
    assert_remembered(slipstream.compute(REMEMBERING, {"read": x}, REMEMBERED, "--batch", batch), x)


@pytest.mark.parametrize("preload", PRELOADS)
def test_an_empty_stream_passes_through_state_carries_and_lists(slipstream, preload):
    np.save(slipstream.folder / "in.npy", samples(0))
    config = REMEMBERING + "[compact]\nfrom = window\n[count]\n"
    ports = [*REMEMBERED, "compact", "count"]
    outputs = [word for port in ports for word in ("-o", f"{port}={port}.npy")]
    settings = sets(f"read.preload={preload}", "read.repeat=3")
    done = slipstream.run(config, "-i", "in.npy", *outputs, *settings)
    assert "[read] the input is empty" in done.stderr
    assert [len(np.load(slipstream.folder / f"{port}.npy")) for port in ports] == [0] * len(ports)


def test_a_pipe_that_closes_at_once_is_an_empty_stream(slipstream):
    done = slipstream.run(
        "[read]\nformat = f32\n[diff]\n", "-i", "-", "-o", "diff=a.npy", input=b""
    )
    assert "the input is empty" in done.stderr
    assert np.load(slipstream.folder / "a.npy").shape == (0,)


@pytest.mark.large
def test_the_mean_of_a_million_frames_works_at_batch_one(host):
    x = noise(1_000_000, np.uint8)
    flags = ["--batch", 1, "--depth", 256, "--report", "report.json", *sets("read.preload=host")]
    (mean,) = host.compute("[read]\n[mean]\n", {"read": x}, ["mean"], *flags)
    assert_same(mean, x.mean(keepdims=True).astype(np.float32))
    assert host.report()["batches"] >= len(x)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_branches_may_lag_by_many_batches_and_join_again(slipstream, schedule, depth):
    config = """
        [read]
        [window]
        shape = rect
        size = 50
        overlap = 49
        [sum]
        over = frame
        [late]
        type = convert
        to = u8
        [compact]
        from = read, late
    """
    x = samples(300)
    flags = ["--schedule", schedule, "--depth", depth, "--batch", 7]
    (records,) = slipstream.compute(config, {"read": x}, ["compact"], *flags)
    assert_masked(records, x[:251], sliding_window_view(x, 50).sum(1) > 0)


@pytest.mark.parametrize("shorter", ["values", "mask"])
@pytest.mark.parametrize(
    ("common", "batch", "preload"),
    [(0, 8, "no"), (40, 8, "no"), (41, 8, "no"), (41, "auto", "no"), (40, 8, "device")],
)
def test_the_shorter_of_two_sources_is_named_after_the_common_frames(
    slipstream, shorter, common, batch, preload
):
    inputs = {"values": samples(42), "mask": samples(42, seed=2) > 0}
    for name, array in inputs.items():
        np.save(slipstream.folder / f"{name}.npy", array[:common] if name == shorter else array)
    files = ["-i", "values=values.npy", "-i", "mask=mask.npy", "-o", "compact=out.npy"]
    settings = sets(f"pipeline.batch={batch}", f"values.preload={preload}")
    done = slipstream.run(MASKED, *files, *settings, status=1)
    assert f"[{shorter}] ended after {common} frames" in done.stderr
    assert_masked(np.load(slipstream.folder / "out.npy"), *(x[:common] for x in inputs.values()))


@pytest.mark.parametrize("preload", PRELOADS)
@pytest.mark.parametrize(("length", "repeat", "batch"), [(101, 3, 7), (101, 3, 250), (3, 50, 16)])
def test_a_repeat_is_one_stream_wherever_it_is_held(slipstream, preload, length, repeat, batch):
    x = samples(length)
    settings = sets(f"read.preload={preload}", f"read.repeat={repeat}")
    outputs = slipstream.compute(REMEMBERING, {"read": x}, REMEMBERED, "--batch", batch, *settings)
    assert_remembered(outputs, np.tile(x, repeat))


@pytest.mark.parametrize("preload", PRELOADS)
def test_repeat_forever_lasts_as_long_as_the_other_source(slipstream, preload):
    inputs = {"values": samples(100), "mask": np.array([1, 0, 0], np.uint8)}
    settings = sets("mask.repeat=forever", f"mask.preload={preload}")
    (records,) = slipstream.compute(MASKED, inputs, ["compact"], "--batch", 7, *settings)
    assert_masked(records, inputs["values"], np.resize(inputs["mask"], 100))


@pytest.mark.parametrize("order", ["gain, read", "read, gain"])
@pytest.mark.parametrize("rate", ["", "rate = 50"])
def test_a_join_keeps_the_clock_of_the_source_that_ends(host, order, rate):
    np.save(host.folder / "x.npy", np.exp(2j * np.pi * np.arange(508) / 4).astype("c8"))
    config = f"[gain]\ntype = generate\nsignal = constant\nto = cf32\nrepeat = forever\n{rate}\n"
    config += "[read]\npath = x.npy\nrate = 1k\ncenter = 1M\nstart = 0.5\n"
    config += f"[map]\nfrom = {order}\nexpr = sl_cmul(x, y)\n[window]\nsize = 8\nshape = rect\n"
    host.run(config + "[fft]\n[power]\n[compact]\nabove = 9\n[write]\npath = y.csv\nunits = yes\n")
    peak = np.genfromtxt(host.folder / "y.csv", delimiter=",", names=True)
    assert (peak["seconds"], peak["hz"]) == (0.5, 1_000_250)


def test_an_endless_signal_must_have_the_rate_of_what_it_joins(host):
    config = "[a]\ntype = generate\nrate = 48k\n[b]\ntype = generate\nrate = 8k\nframes = forever\n"
    done = host.run(config + "[map]\nfrom = a, b\nexpr = x + y\n[discard]\n", status=2)
    assert "different rates" in done.stderr


def test_an_endless_signal_may_join_a_pipe(slipstream):
    config = "[read]\nformat = u8\n[generate]\nsignal = ramp\nto = u8\nframes = forever\n"
    config += "[map]\nfrom = read, generate\nexpr = x + y\n[write]\n"
    assert slipstream.run(config, "-i", "-", "-o", "-", input=b"aaaaa").stdout == b"abcde"


def test_a_preloaded_pipe_can_repeat(slipstream):
    config = "[read]\nformat = u8\npreload = device\nrepeat = 3\n[spin]\ntime = 0\n[write]\n"
    assert slipstream.run(config, "-i", "-", "-o", "-", input=b"abc").stdout == b"abc" * 3


def test_an_input_too_large_to_preload_touches_no_output(slipstream):
    (slipstream.folder / "out.npy").write_text("precious")
    config = "[read]\nformat = u8\npreload = device\n[max]\n"
    flags = ["-i", "-", "-o", "max=out.npy", "--memory", "1M", "--batch", 1000]
    done = slipstream.run(config, *flags, input=bytes(2_000_000), status=1)
    assert "[read] the input is too large to preload" in done.stderr
    assert (slipstream.folder / "out.npy").read_text() == "precious"


@pytest.mark.parametrize("memory", [20_000, 1_000_000])
def test_a_run_stays_within_its_memory(slipstream, memory):
    x = samples(100_000)
    flags = ["--memory", memory, "--report", "report.json"]
    assert_remembered(slipstream.compute(REMEMBERING, {"read": x}, REMEMBERED, *flags), x)
    assert memory / 8 < slipstream.report()["device_bytes"] <= memory


def test_a_batch_that_exceeds_memory_is_refused_with_one_that_fits(slipstream):
    config = "[generate]\nframes = 100k\n[diff]\n"
    flags = ["-o", "diff=out.npy", "--memory", "50k", "--depth", 2]
    refusal = slipstream.run(config, *flags, "--batch", "100k", status=2).stderr
    assert not (slipstream.folder / "out.npy").exists()
    slipstream.run(config, *flags, "--batch", refusal.split("batch = ")[1].split()[0])


def test_a_refusal_blames_a_buffer_in_the_memory_that_is_short(sim):
    config = "[generate]\nto = u8\nframes = 4Mi\npreload = host\n[convert]\nto = i16\n[discard]\n"
    done = sim.run(config, "--memory", "1Mi", "--batch", "1Mi", status=2)
    assert "of device memory" in done.stderr
    assert "on the host" not in done.stderr


@pytest.mark.parametrize("nodes", [["window"], ["sum", "diff"], ["window", *REMEMBERED]])
def test_nodes_on_the_cpu_give_the_same_answer(slipstream, nodes):
    x = samples(501)
    settings = sets(*(f"{node}.on=cpu" for node in nodes))
    outputs = slipstream.compute(REMEMBERING, {"read": x}, REMEMBERED, "--batch", 32, *settings)
    assert_remembered(outputs, x)


def test_an_edge_that_no_device_op_reads_stays_on_the_host(host):
    def copies(*settings):
        config = "[generate]\non = cpu\n[diff]\n[max]\n[write]\npath = out.npy\n"
        names = [op["name"] for op in plan_of(host, config, *sets(*settings))["ops"]]
        return [name for name in names if name.startswith(("upload", "download"))]

    assert copies() == ["upload generate", "download max"]
    assert copies("diff.on=cpu") == ["upload diff", "download max"]
    assert copies("diff.on=cpu", "max.on=cpu") == []


def test_nodes_that_name_a_stream_share_it_in_any_order(slipstream):
    x = samples(501)
    streams = {"diff": "a", "window": "b", "sum": "A", "scan": "b", "max": "upload"}
    settings = sets(*(f"{node}.stream={name}" for node, name in streams.items()))
    flags = ["--batch", 16, "--report", "report.json", *settings]
    assert_remembered(slipstream.compute(REMEMBERING, {"read": x}, REMEMBERED, *flags), x)
    assert slipstream.report()["schedule"] == "stages"


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_short_batches_from_a_pipe_come_out_and_carry_over(slipstream, schedule):
    x = samples(120)
    config = REMEMBERING + "[pipeline]\nlatency = 1ms\nbatch = 40\n"
    flags = ["-i", "-", "--schedule", schedule, *sets("read.format=i16"), "-o", "read=seen.i16"]
    flags += [word for port in REMEMBERED for word in ("-o", f"{port}={port}.npy")]
    with running(slipstream, config, *flags) as process:
        for start, end in [(0, 1), (1, 8), (8, 48), (48, 61), (61, 120)]:
            process.stdin.write(x[start:end].tobytes())
            wait_for_size(slipstream.folder / "seen.i16", 2 * end)
        process.stdin.close()
        assert process.wait(60) == 0
    assert_remembered([np.load(slipstream.folder / f"{port}.npy") for port in REMEMBERED], x)


@pytest.mark.parametrize(
    ("rate", "pace", "batch"), [("1M", "no", 50_000), (1, "no", 4096), ("10k", "yes", 500)]
)
def test_a_live_batch_spans_the_latency_but_a_pipe_never_crawls(host, rate, pace, batch):
    config = f"[read]\nformat = u8\nrate = {rate}\npace = {pace}\n[write]\n"
    done = host.run(config, "-i", "-", "-o", "-", "--report", "report.json", input=b"abc")
    assert (done.stdout, host.report()["batch"]) == (b"abc", batch)


def test_a_long_latency_holds_a_batch_back_until_it_is_full(host):
    config = "[pipeline]\nlatency = 3600s\nbatch = 4\n[read]\nformat = u8\n[write]\n"
    with running(host, config, "-i", "-", "-o", "-") as process:
        process.stdin.write(b"ab")
        assert not select.select([process.stdout], [], [], 0.3)[0]
        process.stdin.write(b"cde")
        assert process.stdout.read(100) == b"abcd"
        process.stdin.close()
        assert process.stdout.readall() == b"e"


def footprint(process):
    """Threads, open files and resident bytes."""
    folder = Path(f"/proc/{process.pid}")
    pages = int((folder / "statm").read_text().split()[1])
    counts = [len(list((folder / name).iterdir())) for name in ("task", "fd")]
    return counts, pages * os.sysconf("SC_PAGE_SIZE")


def test_a_slow_sink_holds_the_source_back_and_nothing_piles_up(slipstream):
    config = "[read]\npath = in.u8\nrepeat = forever\n[spin]\ntime = 0\n[write]\npath = -\n"
    (slipstream.folder / "in.u8").write_bytes(bytes(100_000))
    flags = ["--batch", "8Ki", "--depth", "4", "-o", "read=ahead.u8"]
    with running(slipstream, config, *flags) as process:
        taken, footprints = 0, []
        for goal in (8 << 20, 40 << 20):
            while taken < goal:
                taken += len(process.stdout.read(1 << 16)) or pytest.fail("the run has ended")
            time.sleep(0.1)
            assert (slipstream.folder / "ahead.u8").stat().st_size < taken + (2 << 20)
            footprints.append(footprint(process))
    (early_counts, early_bytes), (late_counts, late_bytes) = footprints
    assert late_counts == early_counts
    assert late_bytes - early_bytes < 8 << 20


def test_count_stays_in_bounds_when_its_records_come_too_late(host):
    # The slow branch holds count back until the host knows how many records there are.
    config = """
        [generate]
        frames = 40k
        on = cpu
        [spin]
        time = 1ms
        on = cpu
        [diff]
        stream = shared
        [discard]
        [compact]
        from = generate
        on = cpu
        [count]
        stream = shared
        [write]
        path = counts.npy
    """
    flags = ["--batch", "10k", "--depth", 2]
    plan = plan_of(host, config, *flags)
    waiting = [plan["ops"][wait["op"]]["name"] for wait in plan["waits"]]
    host.device = "sim"

    def counts(*more):
        host.run(config, *flags, *more)
        return np.load(host.folder / "counts.npy")

    assert counts().all()
    dropped = ["--drop-wait", waiting.index("count") + 1]
    assert not all(counts(*dropped, "--seed", seed).all() for seed in range(1, 9))
