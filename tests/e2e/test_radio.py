"""`shift`, `fir`, `resample`, `fm`, `channelize`, `cfar` and `bursts` against NumPy and SciPy."""

import json
from fractions import Fraction

import numpy as np
import pytest
from cases import Cases, fused
from scipy.signal import firwin, lfilter, oaconvolve, resample_poly
from signals import bursts_of, cfar_mask, channels_of, demodulated, samples, tapered, widened

RATE = 48000  # of every input of Cases
RUNS = [(1, 150), (7, 701), (4099, 20011), ("auto", 20011)]
runs = pytest.mark.parametrize(("batch", "frames"), RUNS)


def signals(frames):
    return {
        "iq": samples(1, (frames,), np.complex64),
        "real": samples(2, (frames,), np.float32),
        "stereo": samples(3, (frames, 2), np.float32),
        "array": samples(4, (frames, 3), np.complex64),
        "double": samples(5, (frames,), np.float64),
    }


def filtered(h, x):
    x = widened(x)
    if len(h) < 500:
        return lfilter(h, 1, x, axis=0)
    return oaconvolve(x, np.reshape(h, (-1,) + (1,) * (x.ndim - 1)), axes=0)[: len(x)]


def along_time(values, like):
    return values.reshape((-1,) + (1,) * (like.ndim - 1))


# ---- Against the calls that they equal -----------------------------------------------------------


@runs
def test_shift_turns_each_element(slipstream, batch, frames):
    cases = Cases(**signals(frames))
    for name, x in cases.inputs.items():
        for by in (-5000, 0.37, 60000.5):
            turn = np.exp(2j * np.pi * by * np.arange(frames) / RATE)
            cases.expect(cases.add("shift", name, by=by), x * along_time(turn, x), np.complex64)
    cases.check(slipstream, "--batch", batch)


@pytest.mark.parametrize("batch", [7, 1000, "auto"])
def test_shift_knows_its_frame_anywhere_in_a_fused_run(slipstream, batch):
    def turned(x, by, rate):
        return x * along_time(np.exp(2j * np.pi * by * np.arange(len(x)) / rate), x)

    x = samples(12, (3001, 2), np.float32)
    nodes = """
        [shift]
        by = 1.1k
        [window]
        size = 64
        overlap = 16
        [cut]
        type = shift
        by = 70
        [fft]
        [bins]
        type = shift
        by = -30
        [out]
        type = sum
        over = 3
    """
    got = fused(slipstream, "rate = 48k" + nodes, x, "--batch", batch)
    spectra = np.fft.fft(turned(tapered(turned(x, 1100, RATE), 64, 16), 70, 1000))
    want = np.add.reduceat(turned(spectra, -30, 1000), np.arange(0, len(spectra), 3))
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max())


def test_shift_keeps_its_phase_over_many_frames(slipstream):
    by, frames = 1234567.891, 1 << 24
    config = f"""
        [generate]
        signal = constant
        value = 1
        rate = 2.4M
        frames = {frames + 1}
        [shift]
        by = {by}
        [window]
        size = 1
        shape = rect
        [fir]
        coefficients = one.txt
        decimate = {frames // 4}
    """
    (slipstream.folder / "one.txt").write_text("1")
    [got] = slipstream.compute(config, {}, ["fir"])
    turns = [float(Fraction(by) * n / 2400000 % 1) for n in range(0, frames + 1, frames // 4)]
    assert np.abs(got[:, 0] - np.exp(2j * np.pi * np.array(turns))).max() < 1e-6


@runs
def test_fir_equals_lfilter(slipstream, batch, frames):
    cases = Cases(**signals(frames))
    sizes = [(101, 1), (101, 10), (1, 1), (4, 9), (22, 1), (64, 3), (401, 64), (700, 1), (2049, 3)]
    for name, x in cases.inputs.items():
        for taps, decimate in sizes:
            node = cases.add("fir", name, cutoff="5k", taps=taps, decimate=decimate)
            cases.expect(node, filtered(firwin(taps, 5000, fs=RATE), x)[::decimate], x.dtype)
    cases.check(slipstream, "--batch", batch)


@pytest.mark.parametrize(("batch", "frames"), [(7, 50), (4099, 30011), ("auto", 30011)])
def test_long_filters_equal_lfilter(slipstream, batch, frames):
    inputs = signals(frames)
    del inputs["double"]
    cases = Cases(**inputs)
    for taps, decimate in [(2050, 1), (4097, 1), (4097, 7), (4098, 1), (12289, 2)]:
        h = np.random.default_rng(taps).normal(size=taps)
        np.save(slipstream.folder / f"{taps}.npy", h)
        for name, x in inputs.items():
            node = cases.add("fir", name, coefficients=f"{taps}.npy", decimate=decimate)
            cases.expect(node, filtered(h, x)[::decimate], x.dtype)
    cases.check(slipstream, "--batch", batch)


def test_a_stream_shorter_than_its_filter_is_right_to_its_own_peak(slipstream):
    cases = Cases(**signals(701))
    for name, x in cases.inputs.items():
        for taps in (2049, 4097, 20001):
            want = lfilter(firwin(taps, 5000, fs=RATE)[:701], 1, widened(x), axis=0)
            cases.expect(cases.add("fir", name, cutoff="5k", taps=taps), want, x.dtype)
    cases.check(slipstream)


def test_fir_designs_high_and_band_pass_filters(slipstream):
    cases = Cases(x=samples(6, (3000,), np.float64))
    for options, edges, taps in [
        ({"cutoff": "3k", "pass": "high"}, 3000, 101),
        ({"band": "300, 3k"}, [300, 3000], 301),
        ({"band": "10k, 23.9k"}, [10000, 23900], 64),
    ]:
        h = firwin(taps, edges, pass_zero=False, fs=RATE)
        node = cases.add("fir", "x", taps=taps, **options)
        cases.expect(node, filtered(h, cases.inputs["x"]), np.float64)
    cases.check(slipstream)


def test_coefficients_come_from_text_or_npy_beside_the_config(host):
    x, h = samples(7, (50,), np.float32), [3, -1, 0, 20]
    folder = host.folder / "job"
    folder.mkdir()
    (folder / "lines.txt").write_bytes(b"\xef\xbb\xbf# taps\r\n3.0, -1,\r\n\r\n 0\t2e1 # end")
    np.save(folder / "ints.npy", np.array(h, ">i2"))
    np.save(folder / "row.npy", np.array([h], np.float32))
    for name in ("lines.txt", "ints.npy", "row.npy"):
        (folder / "job.ini").write_text(f"[read]\n[fir]\ncoefficients = {name}\n")
        [got] = host.compute(folder / "job.ini", {"read": x}, ["fir"])
        np.testing.assert_allclose(got, lfilter(h, 1, x), atol=1e-4)


def test_coefficients_that_are_a_table_or_too_large_do_not_pass_in_silence(host):
    config = "[generate]\nto = f32\nframes = 9\n[fir]\ncoefficients = h.txt\n[discard]\n"
    for text, status, words in [("1 2\n3 4\n", 0, "has 2 rows"), ("1 1e39", 2, "cannot hold")]:
        (host.folder / "h.txt").write_text(text)
        assert words in host.run(config, status=status).stderr
    (host.folder / "h.txt").write_text("1\n2\n3\n")
    assert "warning" not in host.run(config).stderr


@pytest.mark.parametrize("batch", [997, "auto"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_nan_spoils_only_the_outputs_that_span_it(slipstream, batch, bad):
    frames, at = 9000, 3003
    for dtype, shape in [(np.float32, ()), (np.complex64, ()), (np.float32, (3,))]:
        clean = samples(8, (frames, *shape), dtype)
        x = clean.copy()
        x[at] = bad
        sizes = [(101, 1), (101, 10), (1001, 1), (4097, 2), (5001, 1)]
        config = "[read]\nrate = 48k\n" + "".join(
            f"[f{n}]\ntype = fir\nfrom = read\ncutoff = 4.9k\ntaps = {taps}\ndecimate = {down}\n"
            for n, (taps, down) in enumerate(sizes)
        )
        names = [f"f{n}" for n in range(len(sizes))]
        results = slipstream.compute(config, {"read": x}, names, "--batch", batch)
        for (taps, down), got in zip(sizes, results, strict=True):
            n = np.arange(0, frames, down)
            spanned = (n >= at) & (n < at + taps)
            assert not np.isfinite(got[spanned]).any()
            want = filtered(firwin(taps, 4900, fs=RATE), clean)[::down]
            np.testing.assert_allclose(got[~spanned], want[~spanned], atol=3e-5)


@pytest.mark.parametrize(("batch", "frames"), [*RUNS, (1, 1), ("auto", 2), (160, 320)])
def test_resample_equals_resample_poly(slipstream, batch, frames):
    cases = Cases(**signals(frames))
    ratios = [(147, 160), (160, 147), (1, 5), (1, 2), (3, 1), (2, 3), (1, 1), (1, 100), (601, 750)]
    for name, x in cases.inputs.items():
        for up, down in ratios:
            node = cases.add("resample", name, rate=repr(RATE * up / down))
            cases.expect(node, resample_poly(widened(x), up, down, axis=0), x.dtype)
    cases.check(slipstream, "--batch", batch)


@pytest.mark.parametrize("preload", ["no", "host", "device"])
@pytest.mark.parametrize("batch", [1, 13, "auto"])
def test_branches_that_look_ahead_and_back_join_again(slipstream, batch, preload):
    x = samples(9, (211,), np.float32)
    config = f"""
        [read]
        rate = 48k
        preload = {preload}
        repeat = 2
        [half]
        type = resample
        rate = 24k
        [back]
        type = resample
        rate = 48k
        [fir]
        from = read
        cutoff = 9k
        taps = 7
        [map]
        from = back, fir
        expr = x - y
    """
    [got] = slipstream.compute(config, {"read": x}, ["map"], "--batch", batch, "--depth", 1)
    x = np.tile(widened(x), 2)
    want = resample_poly(resample_poly(x, 1, 2), 2, 1) - filtered(firwin(7, 9000, fs=RATE), x)
    np.testing.assert_allclose(got, want, atol=1e-5)


@runs
def test_fm_equals_the_angle_of_each_product(slipstream, batch, frames):
    inputs = {name: x for name, x in signals(frames).items() if x.dtype == np.complex64}
    inputs["iq"][[20, 21, 50]] = [0, -1 - 1j, -0.0]
    inputs["tiny"] = inputs["iq"] * np.float32(1e-30)
    inputs["huge"] = inputs["iq"] * np.float32(1e30)
    cases = Cases(**inputs)
    for name, x in inputs.items():
        for tau in (0, 50e-6, 1e-3):
            node = cases.add("fm", name, deviation="5k", deemphasis=tau)
            cases.expect(node, demodulated(x, RATE, 5000, tau), np.float32)
    cases.check(slipstream, "--batch", batch)


@runs
def test_channelize_equals_a_filter_for_each_channel(slipstream, batch, frames):
    inputs = {name: x for name, x in signals(frames).items() if x.ndim == 1}
    cases = Cases(**inputs)
    for name, x in inputs.items():
        sizes = [(2, 8), (7, 3), (64, 8), (1024, 8), (1000, 1)]
        sizes += [(128, 12), (256, 17), (512, 4), (2048, 2)] * (name == "iq")
        for channels, taps in sizes:
            node = cases.add("channelize", name, channels=channels, taps=taps)
            cases.expect(node, channels_of(x, channels, taps), np.complex64)
        turns = np.exp(-2j * np.pi * np.outer(np.arange(frames), np.arange(5)) / 5)
        literal = filtered(firwin(40, 1 / 5, window="hann"), x[:, None] * turns)[::5]
        cases.expect(cases.add("channelize", name, channels=5), literal, np.complex64)
    cases.check(slipstream, "--batch", batch)


@runs
def test_cfar_equals_sums_of_the_training_cells(slipstream, batch, frames):
    random = np.random.default_rng(10)
    power = random.exponential(size=frames).astype(np.float32)
    power[[40, 90, 120]] = [1e30, np.nan, np.inf]
    rows = random.exponential(size=(frames, 2, 23))
    cases = Cases(power=power, rows=rows, counts=(rows[:, 0, 0] * 900).astype(np.uint16))
    for name, x in cases.inputs.items():
        for train, guard in [(1, 0), (3, 1), (8, 3), (11, 0), (64, 8), (130, 1)]:
            node = cases.add("cfar", name, train=train, guard=guard, pfa=0.1)
            cases.expect(node, cfar_mask(x, train, guard, 0.1), np.uint8)
    cases.check(slipstream, "--batch", batch)


@pytest.mark.parametrize(("by", "warns"), [("-48k", False), ("100.1M", True)])
def test_shift_warns_of_more_than_the_rate(host, by, warns):
    done = host.run(f"[generate]\nrate = 48k\nframes = 9\n[shift]\nby = {by}\n[discard]\n")
    assert ("wraps round" in done.stderr) == warns


@pytest.mark.parametrize(("before", "warns"), [("[power]", False), ("[power]\n[db]", True)])
def test_cfar_warns_of_decibels(host, before, warns):
    cfar = "[cfar]\ntrain = 4\nguard = 1\npfa = 0.1\n"
    done = host.run(f"[generate]\nframes = 99\n{before}\n{cfar}[discard]\n")
    assert ("its input is in dB" in done.stderr) == warns


@pytest.mark.parametrize(("batch", "frames"), [*RUNS, ("auto", 1), (600000, 600001)])
def test_bursts_are_the_runs_above_the_level(slipstream, batch, frames):
    random = np.random.default_rng(11)
    levels = np.repeat(random.random(frames // 500 + 1), 500)[:frames]
    x = (random.random(frames) * levels).astype(np.float32)
    x[frames // 3], x[0], x[-1] = np.nan, 0.95, 0.99
    rules = [(0.3, 0, 1), (0.3, 3, 5), (0.7, 40, 100), (0.9, 5000, 2), (-1, 0, 1), (2, 0, 1)]
    config = "[read]\n" + "".join(
        f"[b{n}]\ntype = bursts\nfrom = read\nabove = {above}\ngap = {gap}\nshortest = {shortest}\n"
        for n, (above, gap, shortest) in enumerate(rules)
    )
    names = [f"b{n}" for n in range(len(rules))]
    results = slipstream.compute(config, {"read": x}, names, "--batch", batch)
    for rule, got in zip(rules, results, strict=True):
        assert got.dtype.names == ("frame", "length", "peak")
        assert got.tolist() == bursts_of(x, *rule), rule


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, np.uint64, np.float64])
def test_the_peak_of_a_burst_is_exact(slipstream, dtype):
    top = np.iinfo(dtype).max if dtype != np.float64 else 2**50
    x = np.array([0, top - 2, top, top - 1, 0, 0, 5], dtype)
    [got] = slipstream.compute("[read]\n[bursts]\nabove = 1\n", {"read": x}, ["bursts"])
    assert got.tolist() == [(1, 3, top), (6, 1, 5)]


def test_a_batch_is_no_shorter_than_a_long_filter(host):
    config = "[generate]\nrate = 1k\nframes = 1G\n[fir]\ncutoff = 1\ntaps = 300001\n[discard]\n"
    plan = json.loads(host.call("check", host.config(config), "--device", "cpu", "--json").stdout)
    assert plan["batch"] >= 300000


def test_a_list_of_bursts_grows_within_little_memory(slipstream):
    x = (np.arange(400000) % 40 == 0).astype(np.uint8)
    flags = ["--batch", 200000, "--depth", 1, "--memory", "2M"]
    [got] = slipstream.compute("[read]\n[bursts]\nabove = 0\n", {"read": x}, ["bursts"], *flags)
    assert got.tolist() == [(n, 1, 1) for n in range(0, x.size, 40)]


def test_each_of_many_files_has_its_own_start_and_tail(slipstream):
    inputs = {name: samples(n, (n,), np.float32) for name, n in [("a", 100), ("b", 3), ("c", 57)]}
    for name, x in inputs.items():
        np.save(slipstream.folder / f"{name}.npy", x)
    config = "[read]\nrate = 48k\n[resample]\nrate = 32k\n[bursts]\nfrom = read\nabove = 1.5\n"
    outputs = ["-o", "resample=r_{name}", "-o", "bursts=b_{name}"]
    slipstream.run(config, "-i", "?.npy", *outputs, "--batch", 16)
    for name, x in inputs.items():
        got = np.load(slipstream.folder / f"r_{name}.npy")
        np.testing.assert_allclose(got, resample_poly(x, 2, 3), atol=1e-5)
        assert np.load(slipstream.folder / f"b_{name}.npy").tolist() == bursts_of(x, 1.5)


# ---- Bad input -----------------------------------------------------------------------------------

FILES = {"words.txt": "1, 2\n3 four", "empty.txt": "# none\n", "nan.txt": "1 nan"}


@pytest.mark.parametrize(
    ("source", "nodes", "message"),
    [
        ("to = cf32", "[shift]\nby = 1", "give 'rate' in the source's section"),
        ("to = cf32", "[fir]\ncutoff = 1", "needs the rate"),
        ("to = cf32", "[resample]\nrate = 1", "needs the rate"),
        ("to = cf32", "[fm]\ndeviation = 1", "needs the rate"),
        ("to = cu8\nrate = 1k", "[shift]\nby = 1", "put 'convert' before it"),
        ("to = i16\nrate = 1k", "[fir]\ncutoff = 1", "put 'convert' before it"),
        ("rate = 1k", "[fir]", "needs 'cutoff', 'band' or 'coefficients'"),
        ("rate = 1k", "[fir]\ncutoff = 500", "below half the rate, which is 500 Hz"),
        ("rate = 1k", "[fir]\ncutoff = -1", "must be above 0"),
        ("rate = 1k", "[fir]\nband = 100, 501", "band has 501 Hz"),
        ("rate = 1k", "[fir]\nband = 1, 2\ncutoff = 3", "'cutoff' does not go with 'band'"),
        ("rate = 1k", "[fir]\ncutoff = 1\npass = high\ntaps = 8", "odd number of taps"),
        ("rate = 1k", "[fir]\ncutoff = 1\ntaps = 1G", "taps"),
        ("", "[fir]\ncoefficients = nan.txt\ntaps = 2", "'taps' does not go with"),
        ("", "[fir]\ncoefficients = missing.txt", "cannot read"),
        ("", "[fir]\ncoefficients = words.txt", "line 2 of 'words.txt' has 'four'"),
        ("", "[fir]\ncoefficients = empty.txt", "holds no numbers"),
        ("", "[fir]\ncoefficients = nan.txt", "number 2 of 'nan.txt' is nan"),
        ("", "[fir]\ncoefficients = complex.npy", "must be real"),
        ("rate = 2.4M", "[resample]\nrate = 48000.001", "rate = 48000 would do"),
        ("rate = 2.4M", "[resample]\nrate = 1", "resample in two steps"),
        ("rate = 1", "[resample]\nrate = 1e300", "resample in two steps"),
        ("rate = 1k", "[resample]\nrate = 0", "above 0"),
        ("rate = 1k", "[fm]\ndeviation = 1", "needs cf32, not f32"),
        ("to = cf32\nrate = 1k", "[fm]\ndeviation = 0", "above 0"),
        ("to = cf32\nrate = 240k", "[fm]\ndeviation = 1\ndeemphasis = 50", "usually 50us"),
        ("shape = 2", "[channelize]\nchannels = 4", "needs scalars"),
        ("", "[channelize]\nchannels = 1Mi\ntaps = 1k", "channels times taps"),
        ("to = cf32", "[cfar]\ntrain = 1\nguard = 0\npfa = 0.1", "put 'power' before it"),
        ("", "[cfar]\ntrain = 1\nguard = 0\npfa = 1", "above 0 and below 1"),
        ("shape = 2", "[bursts]\nabove = 0", "needs scalars"),
    ],
)
def test_what_cannot_work_is_refused_at_load(host, source, nodes, message):
    for name, text in FILES.items():
        (host.folder / name).write_text(text)
    np.save(host.folder / "complex.npy", np.ones(3, np.complex64))
    done = host.run(f"[generate]\nframes = 9\n{source}\n{nodes}\n[discard]\n", status=2)
    assert message in done.stderr
