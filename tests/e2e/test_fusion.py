"""Fused runs against NumPy in double precision, and what `check` says of them."""

import os

import numpy as np
import pytest
import scipy.signal
from cases import fused, plan
from signals import tapered

SIZES = [64, 128, 256, 512, 1024, 2048, 4096]


def noise(shape, complex_=False, seed=1):
    parts = np.random.default_rng(seed).normal(size=(2, *np.atleast_1d(shape)))
    return (parts[0] + 1j * parts[1]).astype("c8") if complex_ else parts[0].astype("f4")


def error(got, expected):
    assert got.shape == expected.shape
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def groups(x, over):
    return [x] if over == "all" else [x[start : start + over] for start in range(0, len(x), over)]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("complex_", [False, True], ids=["real", "complex"])
def test_every_size_of_transform_is_right_to_a_millionth(slipstream, size, complex_):
    x = noise(37 * size + 11, complex_)
    transform = np.fft.fft if complex_ else np.fft.rfft
    for overlap in (0, size - size // 3):
        nodes = f"[window]\nsize = {size}\noverlap = {overlap}\n[out]\ntype = fft"
        got = fused(slipstream, nodes, x, "--batch", 9 * size + 5)
        assert error(got, transform(tapered(x, size, overlap))) < 1e-6


@pytest.mark.parametrize("size", [64, 512, 2048])
def test_shifts_inverses_and_channels(slipstream, size):
    x = noise((9 * size, 3), True)
    got = fused(slipstream, f"[window]\nsize = {size}\n[out]\ntype = fft\nshift = yes", x)
    spectra = np.fft.fftshift(np.fft.fft(tapered(x, size)), axes=-1)
    assert error(got, spectra) < 1e-6

    nodes = "[fft]\ninverse = yes\nshift = yes\n[out]\ntype = map\nexpr = sl_cscale(x, 2)"
    assert error(fused(slipstream, nodes, spectra.astype("c8")), 2 * tapered(x, size)) < 1e-6


@pytest.mark.parametrize("size, over", [(64, 5), (1024, 16), (512, 70), (4096, "all")])
def test_welch_averages_across_batches(slipstream, size, over):
    x = noise((100 * size, 2))
    nodes = f"""[window]\nsize = {size}\noverlap = 50%\n[fft]\n[power]\nscaling = density
                [out]\ntype = mean\nover = {over}"""
    options = {"window": "hann", "nperseg": size, "noverlap": size // 2, "detrend": False}
    each = scipy.signal.spectrogram(x.astype("f8").T, **options)[2].transpose(2, 0, 1)
    expected = np.array([group.mean(axis=0) for group in groups(each, over)])
    for batch in ("auto", 3 * size + 1, 41 * size):
        assert error(fused(slipstream, nodes, x, "--batch", batch), expected) < 1e-6


@pytest.mark.parametrize("stage, size", [("max", 128), ("sum", 1024), ("min", 2048)])
def test_each_spectrum_reduces_to_one_number(slipstream, stage, size):
    x = noise((11 * size, 40 if size == 128 else 1))
    nodes = f"[window]\nsize = {size}\n[fft]\n[power]\n[out]\ntype = {stage}\nover = frame"
    power = abs(np.fft.rfft(tapered(x, size))) ** 2
    got = fused(slipstream, nodes, x)
    assert abs(got - getattr(np, stage)(power, axis=(1, 2))).max() < 1e-5 * power.max()


@pytest.mark.parametrize("core", [True, False], ids=["spectra", "samples"])
@pytest.mark.parametrize("over", [1, 7, 70, "frame"])
def test_a_large_batch_of_whole_groups_is_reduced_piece_by_piece(slipstream, core, over):
    """On `sim` each full batch is several pieces. The last batch ends within a group."""
    x = noise((2 * 350 + 3, 256), True)
    nodes = f"{'[fft]' * core}\n[power]\n[out]\ntype = mean\nover = {over}"
    power = abs(np.fft.fft(x.astype("c16")) if core else x.astype("c16")) ** 2
    parts = power if over == "frame" else groups(power, over)
    expected = np.array([part.mean(axis=0) for part in parts])
    assert error(fused(slipstream, nodes, x, "--batch", 350), expected) < 1e-6


def test_complex_spectra_are_summed(slipstream):
    x = noise((77, 256), True)
    expected = [group.sum(axis=0) for group in groups(np.fft.fft(x.astype("c16")), 33)]
    got = fused(slipstream, "[fft]\n[out]\ntype = sum\nover = 33", x, "--batch", 50)
    assert error(got, np.array(expected)) < 1e-6


@pytest.mark.parametrize(
    "stage, to, shape, over",
    [
        ("sum", "i8", (), 3),
        ("sum", "u16", (), "all"),
        ("mean", "i32", (7,), 100),
        ("min", "i16", (33, 5), 40),
        ("max", "f64", (1001,), "frame"),
        ("sum", "i64", (5,), "frame"),
        ("mean", "f32", (), 1000),
    ],
)
def test_elements_are_reduced(slipstream, stage, to, shape, over):
    x = np.random.default_rng(2).integers(0, 100, (70001 // int(np.prod(shape)), *shape), "u1")
    nodes = f"[convert]\nto = {to}\noffset = 9\n[out]\ntype = {stage}\nover = {over}"
    reduce, values = getattr(np, stage), x.astype("i8") + 9
    parts = [frame.ravel() for frame in values] if over == "frame" else groups(values, over)
    expected = np.array([reduce(part, axis=0) for part in parts])
    for batch in ("auto", len(x) // 3 + 2):
        np.testing.assert_allclose(fused(slipstream, nodes, x, "--batch", batch), expected, 2e-7)


@pytest.mark.parametrize("to, over", [("f32", "all"), ("i16", 9)])
def test_elements_are_counted(slipstream, to, over):
    x = np.random.default_rng(3).integers(-200, 200, (100, 1001), "i4")
    nodes = f"[convert]\nto = {to}\n[out]\ntype = histogram\nover = {over}\n"
    nodes += "bins = 40\nrange = -160, 160"
    expected = [np.histogram(group, 40, (-160, 160))[0] for group in groups(x, over)]
    for batch in ("auto", 13):
        np.testing.assert_array_equal(fused(slipstream, nodes, x, "--batch", batch), expected)
    outside = fused(slipstream, nodes, x, port="out.outside")
    assert outside.sum(axis=0).tolist() == [(x < -160).sum(), (x > 160).sum(), 0]


def tones(size, frames):
    """Rows whose spectra are whole numbers, so that no rounding can move a count or a record."""
    spectra = np.random.default_rng(4).integers(0, 20, (frames, size))
    return np.fft.ifft(spectra).astype("c8"), spectra**2


def test_spectra_are_counted(slipstream):
    x, power = tones(1024, 90)
    nodes = "[fft]\n[power]\n[out]\ntype = histogram\nbins = 400\nrange = -0.5, 399.5\nover = 40"
    expected = [np.bincount(group.ravel(), minlength=400) for group in groups(power, 40)]
    np.testing.assert_array_equal(fused(slipstream, nodes, x, "--batch", 33), expected)


@pytest.mark.parametrize("size", [64, 1024, 2048])
def test_spectra_are_compacted(slipstream, size):
    x, power = tones(size, 250)
    got = fused(slipstream, "[fft]\n[power]\n[out]\ntype = compact\nabove = 300", x)
    frames, bins = np.nonzero(power > 300)
    np.testing.assert_array_equal([got["frame"], got["index"]], [frames, bins])
    np.testing.assert_allclose(got["value"], power[frames, bins], 1e-5)


@pytest.mark.parametrize("to, shape", [("u8", ()), ("i16", (317, 21)), ("f64", (33,))])
def test_elements_are_compacted(slipstream, to, shape):
    x = np.random.default_rng(5).integers(0, 100, (400003 // int(np.prod(shape)), *shape), "i4")
    nodes = f"[convert]\nto = {to}\n[out]\ntype = compact\nabove = 60"
    places = np.nonzero(x > 60)
    for flags in ([], ["--batch", len(x) // 3, "--depth", 1, "--memory", "2.4M"]):
        got = fused(slipstream, nodes, x, *flags)
        np.testing.assert_array_equal([got[name] for name in got.dtype.names], [*places, x[places]])


CONVERSIONS = [
    ("cu8", "cf32", "cs16", "cs8", "cu8", "cf32"),
    ("f32", "u8", "i64", "u64", "f32", "i16", "f64", "cf32"),
    ("f64", "i32", "u32", "i8", "f32", "f32", "u16"),
]


@pytest.mark.parametrize("types", CONVERSIONS, ids=lambda types: types[0])
def test_element_functions_give_the_same_bits_fused(slipstream, types):
    source = f"[generate]\nto = {types[0]}\nshape = 257\nframes = 301\nrange = 0, 250\n"
    steps = [f"[n{n}]\ntype = convert\nto = {to}\n" for n, to in enumerate(types[1:])]
    config, last = source + "".join(steps), [f"n{len(steps) - 1}"]
    (apart,) = slipstream.compute(config, {}, last, "--set", "pipeline.fuse=no")
    (together,) = slipstream.compute(config, {}, last, "--batch", 77)
    assert together.tobytes() == apart.tobytes()
    assert len(np.unique(apart)) > 50


@pytest.mark.parametrize("offset", [-127.5, 0, 256, -256, 300, 0.1, 1e-30])
def test_every_cu8_converts_exactly_whatever_the_offset(slipstream, offset):
    pairs = np.indices((256, 256), "u1").reshape(2, -1).T.copy()
    pairs.tofile(slipstream.folder / "in.cu8")
    config = f"""[read]\npath = in.cu8\n[convert]\noffset = {offset}\nscale = 3
                 [out]\ntype = map\nexpr = x"""
    (got,) = slipstream.compute(config, {}, ["out"])
    assert got.tobytes() == ((pairs.astype("f4") + np.float32(offset)) * np.float32(3)).tobytes()


def test_a_filter_in_frequency_reads_a_second_input_after_the_transform(slipstream):
    x, gains = noise((50, 256), True), noise((50, 256), seed=7)
    config = """[read]\n[fft]\n[gains]\ntype = read
                [out]\ntype = map\nfrom = fft, gains\nexpr = sl_cscale(x, y)"""
    (got,) = slipstream.compute(config, {"read": x, "gains": gains}, ["out"], "--batch", 7)
    assert error(got, np.fft.fft(x.astype("c16")) * gains) < 1e-6


SOURCE = "[generate]\nframes = 100k\n"


@pytest.mark.parametrize(
    "nodes, runs, reason",
    [
        ("[power]\n[db]\n[scan]\n", ["power+db"], "[scan] cannot join: its stage does not fuse"),
        ("[power]\n[mean]\n[db]\n", ["power+mean"], "[mean] closes the run"),
        (
            "[convert]\n[power]\n[a]\ntype = discard\n[db]\nfrom = power\n",
            ["convert+power"],
            "read 2 times",
        ),
        ("[convert]\n[power]\n[db]\nstream = post\n", ["convert+power"], "another stream"),
        ("[convert]\n[power]\n[db]\non = cpu\n", ["convert+power"], "on the CPU"),
        ("[convert]\n[window]\nsize = 1000\n[fft]\n", ["convert+window"], "from 64 to 4096"),
        ("[power]\n[db]\n[window]\nsize = 64\ndetrend = mean\n", ["power+db"], "detrending"),
        ("[power]\n[db]\n[window]\nsize = 64\noverlap = 63\n", ["power+db"], "repeated"),
        ("[power]\n[db]\n[histogram]\nrange = 0, 1\n", ["power+db"], "too short to gain"),
    ],
)
def test_check_says_what_fused_and_why_a_run_ended(host, nodes, runs, reason):
    config = SOURCE + nodes + "[discard]\n"
    found = [node for node in plan(host, config, device="sim") if node["fused"]]
    assert [node["name"] for node in found] == runs
    assert reason in found[0]["fusion_ends"]
    assert reason in host.call("check", "job.ini", "--device", "sim").stdout.decode()
    apart = plan(host, config, "--set", "pipeline.fuse=no", device="sim")
    assert not any(node["fused"] for node in apart)


@pytest.mark.parametrize(
    "overrun, runs",
    [("block", ["convert+shift+window+fft"]), ("drop", ["convert+shift", "window+fft"])],
)
def test_a_shift_keeps_its_phase_apart_from_a_window_if_frames_may_drop(host, overrun, runs):
    np.save(host.folder / "in.npy", noise(1000))
    config = f"[read]\npath = in.npy\nrate = 1M\npace = yes\noverrun = {overrun}\n"
    config += "[convert]\n[shift]\nby = 1k\n[window]\nsize = 64\n[fft]\n[discard]\n"
    assert [node["name"] for node in plan(host, config, device="sim") if node["fused"]] == runs


def test_the_cpu_fuses_only_an_input_long_enough_to_repay_compiling(host):
    config = SOURCE + "[power]\n[db]\n[discard]\n"
    assert "does not repay compiling" in plan(host, config)[1]["fusion_ends"]
    assert plan(host, config, "--set", "generate.frames=1G")[1]["fused"] == ["power", "db"]


def test_check_prints_the_generated_source(host):
    config = host.config(SOURCE + "[map]\nexpr = x * 12345\n[db]\n[discard]\n")
    source = host.call("check", config, "--source").stdout.decode()
    assert source.startswith("// ==== [map+db] ====")
    assert "x * 12345" in source and "__global__" in source and "db_f32(x" in source


def test_built_in_stages_run_apart_without_a_compiler(host):
    environment = {**os.environ, "SLIPSTREAM_CC": "no-such-cc"}
    config = host.config(SOURCE + "[power]\n[db]\n[write]\npath = out.npy\n")
    words = host.call("check", config, "--device", "sim", env=environment).stdout.decode()
    assert "fusion needs a C compiler" in words
    host.call("run", config, "--device", "sim", env=environment)
    apart = np.load(host.folder / "out.npy")
    host.call("run", config, "--device", "sim")
    np.testing.assert_array_equal(np.load(host.folder / "out.npy"), apart)
