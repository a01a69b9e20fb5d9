"""Kernels that emit, against brute force: every strategy, and lists that outgrow `memory`."""

import re

import numpy as np
import pytest

STRATEGIES = ["pool", "two_pass", "worst_case", "waves"]

PAIRS = """
void kernel(const int32_t *x, size_t i, sl_list *out)
{
    for (size_t j = 0; j < SL_SIZE; j++) {
        int64_t distance = (int64_t)x[j] - x[i];
        if (j != i && distance >= -NEAR && distance <= NEAR)
            sl_emit(out, i, j);
    }
}
"""
JOB = "[read]\n[pairs]\ntype = kernel\nsource = k.c\ndefine = NEAR=3\nemit = a:u16, b:u16\n"


def emitted(slipstream, x, *flags, source=PAIRS, config=JOB, ports=("pairs",)):
    """The lists, and the run's report."""
    (slipstream.folder / "k.c").write_text(source)
    results = slipstream.compute(config, {"read": x}, ports, "--report", "report.json", *flags)
    return *results, slipstream.report()


def refused(slipstream, x, *flags, source=PAIRS, config=JOB, status=1):
    (slipstream.folder / "k.c").write_text(source)
    np.save(slipstream.folder / "in.npy", x)
    flags = ["-i", "in.npy", "-o", "pairs=out.npy", *flags]
    return slipstream.run(config, *flags, status=status).stderr


def brute_force(x):
    x = x.astype("i8")
    close = (x[:, :, None] <= x[:, None, :] + 3) & (x[:, :, None] >= x[:, None, :] - 3)
    return np.array(np.nonzero(close & ~np.eye(x.shape[1], dtype=bool)))


def assert_records(records, expected):
    """Column by column, which is far quicker than as one table."""
    for name, column in zip(records.dtype.names, expected, strict=True):
        assert np.array_equal(records[name], column), name


def on_gpu(slipstream):
    return slipstream.device.startswith("cuda")


def strategy(name):
    return ["--set", f"pairs.strategy={name}"]


def bursty(frames, size):
    """Frames with no pairs, with a few, with many and with all."""
    random = np.random.default_rng(5)
    spreads = random.choice([40, 2000, 1 << 30], frames, p=[0.1, 0.45, 0.45])
    spreads[:3] = [2000, 1 << 30, 40]
    spreads[3::20] = 1
    return (random.random((frames, size)) * spreads[:, None]).astype("i4")


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("size", [256, 37, 601])
def test_every_strategy_equals_brute_force(slipstream, name, size):
    x = bursty((30000 if on_gpu(slipstream) else 6000) // size, size)
    expected = brute_force(x)
    for flags in ([], ["--batch", 7, "--depth", 2], ["--batch", 1, "--schedule", "graph"]):
        got, _ = emitted(slipstream, x, *strategy(name), *flags)
        assert_records(got, expected)


@pytest.mark.parametrize("name", STRATEGIES)
def test_no_pairs_and_every_pair_under_little_memory(slipstream, name):
    flags = [*strategy(name), "--memory", "4M"]
    apart = np.tile(np.arange(256, dtype="i4") * 4, (300, 1))
    got, _ = emitted(slipstream, apart, *flags)
    assert (len(got), got.dtype.names) == (0, ("frame", "a", "b"))

    alike = np.zeros((20, 256), "i4")  # 5 MB of records
    got, report = emitted(slipstream, alike, *flags)
    assert_records(got, brute_force(alike))
    assert report["device_bytes"] <= 4e6


@pytest.mark.parametrize("flags", [[], ["--memory", "8M"]], ids=["roomy", "tight"])
def test_a_dense_chunk_after_a_million_empty_ones(slipstream, flags):
    size = 256 if on_gpu(slipstream) else 8  # a CPU would take minutes
    config = f"""[read]\nformat = i16\nshape = {size}\npath = in.i16\n[convert]\nto = i32
                 {JOB.removeprefix("[read]")}[write]\npath = out.npy"""
    (slipstream.folder / "k.c").write_text(PAIRS)
    with (slipstream.folder / "in.i16").open("wb") as file:
        for _ in range(100):
            np.tile(np.arange(size, dtype="i2") * 4, 10_000).tofile(file)
        np.zeros(size, "i2").tofile(file)
    slipstream.run(config, *flags)
    (slipstream.folder / "in.i16").unlink()
    expected = brute_force(np.zeros((1, size))) + np.array([[1_000_000], [0], [0]])
    assert_records(np.load(slipstream.folder / "out.npy"), expected)


def test_a_pool_that_overflows_grows_and_the_report_says_so(slipstream):
    flags = ["--batch", 10, "--depth", 1]
    sparse = np.random.default_rng(5).integers(0, 20000, (50, 256), "i4")
    got, report = emitted(slipstream, sparse, *flags)
    assert report["recomputed_frames"] == 0
    assert 4 * len(got) / 5 <= report["pool_peak_bytes"] < 4 * len(got)

    _, report = emitted(slipstream, np.zeros((20, 256), "i4"), *flags)
    assert report["recomputed_frames"] == 10  # only the first batch
    assert report["pool_peak_bytes"] >= 10 * 65280 * 4

    _, report = emitted(slipstream, sparse, *flags, *strategy("two_pass"))
    assert (report["recomputed_frames"], report["pool_peak_bytes"]) == (50, 0)


def mostly_empty(slipstream):
    """A batch of far more tiles than a GPU runs at once, so that the later ones go in haste."""
    frames = 8000 if on_gpu(slipstream) else 50
    x = np.random.default_rng(5).random((frames, 250)) < 0.1
    return x.astype("i4"), ["--batch", frames]


@pytest.mark.parametrize("column, kept", [("u8", 32), ("u16", 16), ("i32", 8), ("f64", 4)])
@pytest.mark.parametrize("most", [-1, 0, 1, 50], ids="kept{:+}".format)
def test_a_late_index_with_many_records_loses_none(slipstream, column, kept, most):
    source = """void kernel(const int32_t *x, size_t i, sl_list *out) {
        for (int k = 0; k < x[i]; k++)
            sl_emit(out, i, k);
    }"""
    x, flags = mostly_empty(slipstream)
    x[-9, 30:99] = np.arange(69) % 3 + kept + most - 2
    flags += ["--set", f"pairs.emit=a:{column}, b:{column}"]
    got, report = emitted(slipstream, x, *flags, source=source)
    assert_records(got, np.nonzero(x[:, :, None] > np.arange(x.max(), dtype="i4")))
    assert report["recomputed_frames"] == (on_gpu(slipstream) and most >= 0)


def test_columns_of_every_size_convert_as_in_map(slipstream):
    source = """void kernel(const float *x, size_t i, sl_list *out) {
        for (int k = 0; k < (int)i % 40; k++)
            sl_emit(out, x[0] * k, x[0] * 100, i, -k);
    }"""
    config = "[read]\n[pairs]\ntype = kernel\nsource = k.c\nshape = 50\n"
    config += "emit = wide : F64, byte:u8,i:u64 , k:i16\n"
    x = np.random.default_rng(5).normal(0, 2, 99).astype("f4")
    got, _ = emitted(slipstream, x, source=source, config=config)
    expected = [
        (frame, float(value * np.float32(k)), int(np.clip(value * np.float32(100), 0, 255)), i, -k)
        for frame, value in enumerate(x)
        for i in range(50)
        for k in range(i % 40)
    ]
    assert got.tolist() == expected


def test_the_user_s_macros_do_not_reach_into_sl_emit(slipstream):
    macros = "".join(f"#define {name} 1\n" for name in ["words", "list", "record", "next", "count"])
    x = bursty(5, 37)
    assert_records(emitted(slipstream, x, source=macros + PAIRS)[0], brute_force(x))


@pytest.mark.parametrize("setting", ["priority=high", "priority=low", "sms=16"])
def test_it_runs_at_any_priority_and_on_part_of_a_gpu(slipstream, setting):
    x = bursty(20, 256)
    assert_records(emitted(slipstream, x, "--set", f"pipeline.{setting}")[0], brute_force(x))


def test_the_list_feeds_count_and_histogram_on_the_device(slipstream):
    x = bursty(60, 256)
    config = JOB + "[count]\n[histogram]\nfrom = pairs\nfield = b\nrange = 0, 256\nover = all\n"
    counts, totals, _ = emitted(
        slipstream, x, "--batch", 7, config=config, ports=["count", "histogram"]
    )
    frames, _, later = brute_force(x)
    np.testing.assert_array_equal(counts, np.bincount(frames, minlength=60))
    np.testing.assert_array_equal(totals, [np.bincount(later, minlength=256)])
    flags = ["-i", "in_read.npy", "-o", "count=c.npy", "-o", "histogram=h.npy"]
    plan = slipstream.call("check", "job.ini", "--device", slipstream.device, *flags).stdout
    assert b"download pairs" not in plan


def test_two_sinks_each_get_a_list_that_goes_in_pieces(slipstream):
    x = np.zeros((12, 256), "i4")
    config = JOB + "[write]\npath = list.bin\nformat = u8\n"
    got, report = emitted(slipstream, x, "--batch", 12, "--memory", "2M", config=config)
    assert_records(got, brute_force(x))
    raw = np.fromfile(slipstream.folder / "list.bin", "u2").reshape(-1, 2)
    np.testing.assert_array_equal(raw.T, brute_force(x)[1:])
    assert report["recomputed_frames"] >= 24


def test_compare_finds_lists_equal_however_they_are_cut_into_pieces(slipstream):
    """Under `serial` one slot has all the room, so the pieces are longer."""
    (slipstream.folder / "k.c").write_text(PAIRS)
    np.save(slipstream.folder / "in.npy", np.random.default_rng(5).integers(0, 9, (200, 61), "i4"))
    flags = ["-i", "in.npy", "-o", "pairs=out.npy", "--set", "pairs.emit=a:u8, b:u16"]
    flags += ["--device", slipstream.device, "--batch", 50, "--memory", "600k"]
    table = slipstream.call("compare", slipstream.config(JOB), *flags).stdout
    assert table.count(b" same") >= 5


def test_the_shipped_config(slipstream):
    x = bursty(20, 256)
    x.tofile(slipstream.folder / "values.i32")
    slipstream.run(slipstream.root / "configs/pairs.ini", "-i", "values.i32", "-o", "out.npy")
    frame, a, b = (both := brute_force(x))[:, both[1] < both[2]]
    got = np.load(slipstream.folder / "out.npy")
    assert_records(got, [frame, a, b, x[frame, b] - x[frame, a]])


def test_the_pairs_of_a_real_file(slipstream, data):
    (path,) = data.rglob("kppkn.gtb")
    (slipstream.folder / "k.c").write_text(PAIRS)
    flags = ["-i", path, "--set", "read.format=i32", "--set", "read.shape=256"]
    slipstream.run(JOB, *flags, "-o", "pairs=out.npy")
    got = np.load(slipstream.folder / "out.npy")
    assert (len(got), got[0].tolist(), np.bincount(got["frame"]).max()) == (
        912_790,
        (0, 0, 1),
        16_740,
    )


@pytest.mark.parametrize("name", ["worst_case", "waves"])
def test_more_than_most_names_the_frame(slipstream, name):
    x = np.tile(np.arange(256, dtype="i4") * 4, (30, 1))
    x[23, :12] = -100
    flags = [*strategy(name), "--batch", 10]
    message = refused(slipstream, x, *flags, "--set", "pairs.most=10")
    assert "[pairs] frame 23: one index emitted more than 'most'" in message
    assert len(emitted(slipstream, x, *flags, "--set", "pairs.most=11")[0]) == 132


def test_a_kernel_that_emits_differently_the_second_time_is_reported(slipstream):
    source = """void kernel(const int32_t *x, size_t i, sl_list *out) {
        int32_t *spoilt = (int32_t *)x + i;
        for (int k = 0; k < *(volatile int32_t *)spoilt; k++)
            sl_emit(out, i, k);
        *(volatile int32_t *)spoilt += x[0] != 0;
    }"""
    x = np.zeros((9, 256), "i4")
    x[6] = 1
    message = refused(slipstream, x, *strategy("two_pass"), source=source)
    assert "[pairs] frame 6: the kernel emitted a different number" in message


def test_so_is_one_that_had_too_many_for_haste_only_the_first_time(slipstream):
    if not on_gpu(slipstream):
        pytest.skip("only a GPU computes in haste")
    source = """void kernel(const int32_t *x, size_t i, sl_list *out) {
        volatile int32_t *spoilt = (int32_t *)x + i;
        for (int k = 0; k < *spoilt; k++)
            sl_emit(out, i, k);
        *spoilt = 0;
    }"""
    x, flags = mostly_empty(slipstream)
    x[7777, 3] = 20
    message = refused(slipstream, x, *flags, source=source)
    assert "[pairs] frame 7777: the kernel emitted a different number" in message


def test_one_frame_too_big_for_memory_gives_its_size(slipstream):
    x = np.tile(np.arange(256, dtype="i4") * 4, (9, 1))
    x[5] = 0
    message = refused(slipstream, x, "--memory", "400k", "--depth", 1)
    assert "frame 5 alone makes a list of 261120 bytes" in message
    more = int(re.search(r"raise that by (\d+)", message)[1])
    assert len(emitted(slipstream, x, "--memory", 400_000 + more, "--depth", 1)[0]) == 65280


def test_a_list_that_a_stage_reads_cannot_go_in_pieces_and_names_a_batch(slipstream):
    x, config = np.zeros((16, 256), "i4"), JOB + "[count]\n[discard]\n"
    flags = ["--memory", "2M", "--depth", 2]
    message = refused(slipstream, x, *flags, "--batch", 16, config=config)
    batch = re.search(r"set batch = (\d+)", message)[1]
    assert len(emitted(slipstream, x, *flags, "--batch", batch, config=config)[0]) == 16 * 65280


@pytest.mark.parametrize(
    "setting, words",
    [
        ("emit=a", "columns such as"),
        ("emit=a:u16 b:u16", "columns such as"),
        ("emit=a:cf32", "no real type"),
        ("emit=a:u8, A:u8", "already has a column 'A'"),
        ("emit=frame:u8", "already has a column 'frame'"),
        ("emit=" + ",".join(f"c{n}:u8" for n in range(9)), "8 columns at most"),
        ("emit=a:u16", "k.c:7: [pairs]"),
        ("to=f32", "not both"),
    ],
)
def test_bad_options_are_refused(host, setting, words):
    assert words in refused(host, np.zeros((1, 4), "i4"), "--set", f"pairs.{setting}", status=2)
