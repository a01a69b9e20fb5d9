"""crop, pick, transpose and swap_iq, against NumPy."""

import numpy as np
import pytest
from cases import apply
from formats import noise

TYPES = ["u1", "i2", "f4", "f8", "c8"]


def numbers(dtype, shape):
    return noise(shape, "i4").astype(dtype)


def typed(index):
    if isinstance(index, slice):
        return ":".join("" if n is None else str(n) for n in (index.start, index.stop, index.step))
    return "..." if index is Ellipsis else str(index)


def check_crops(slipstream, cases):
    options = ["keep = " + ", ".join(map(typed, keep)) for _, keep in cases]
    results = apply(slipstream, "crop", [x for x, _ in cases], "--batch", 3, options=options)
    for (x, keep), y in zip(cases, results, strict=True):
        np.testing.assert_array_equal(y, x[(slice(None), *keep)], str(keep), strict=True)


def test_crop_equals_numpy(slipstream):
    s = np.s_
    keeps = [s[3:20, 5:-2], s[::-1,], s[:, ::-1], s[..., ::-1], s[4, ..., 1], s[-1, -1, -1]]
    keeps += [s[...,], s[20:2:-7, 1::100], s[0:37, 0:41, 0:3]]
    check_crops(slipstream, [(numbers(t, (7, 37, 41, 3)), k) for t in TYPES[:3] for k in keeps])


def test_crop_of_random_slices_equals_numpy(slipstream):
    random = np.random.default_rng(3)

    def cut(size):
        low, high = sorted(random.integers(0, size, 2))
        step = random.integers(1, 4)
        choices = [slice(low, high + 1, step), slice(high, None, -step), slice(None), low - size]
        return choices[random.integers(4)]

    shapes = [random.integers(1, 7, 1 + n % 6) for n in range(30)]
    arrays = [numbers(TYPES[n % 5], (5, *shape)) for n, shape in enumerate(shapes)]
    check_crops(slipstream, [(x, tuple(map(cut, x.shape[1:]))) for x in arrays])


def test_pick_takes_the_last_axis_unless_told(slipstream):
    pairs, cube = numbers("f4", (9, 2)), numbers("u1", (9, 4, 5, 3))
    options = ["channel = 1", "channel = -1", "channel = 2\naxis = 0"]
    results = apply(slipstream, "pick", [pairs, cube, cube], "--batch", 7, options=options)
    for y, expected in zip(results, [pairs[:, 1], cube[..., 2], cube[:, 2]], strict=True):
        np.testing.assert_array_equal(y, expected, strict=True)


def test_pick_finds_the_channels_wherever_they_are(slipstream):
    x = numbers("f4", (64, 3))
    config = "[read]\n[window]\nsize = 8\nshape = rect\n[pick]\nchannel = 2\n"
    config += "[transpose]\nfrom = window\n[again]\ntype = pick\nchannel = 2\n"
    for y in slipstream.compute(config, {"read": x}, ["pick", "again"]):
        np.testing.assert_array_equal(y, x[:, 2].reshape(8, 8))


@pytest.mark.parametrize("dtype", TYPES)
def test_transpose_swaps_rows_and_columns(slipstream, dtype):
    shapes = [(1, 9), (5, 7), (64, 128), (217, 131), *((67, 33, c) for c in range(1, 6))]
    arrays = [numbers(dtype, (3, *shape)) for shape in shapes]
    for x, y in zip(arrays, apply(slipstream, "transpose", arrays, "--batch", 2), strict=True):
        np.testing.assert_array_equal(y, x.swapaxes(1, 2), strict=True)


def test_transpose_takes_any_order(slipstream):
    random = np.random.default_rng(4)
    cases = [((20, 30, 3), (2, 0, 1)), ((3, 20, 30), (0, 2, 1)), ((20, 30), (0, 1))]
    cases += [(random.integers(1, 6, rank), random.permutation(rank)) for rank in [3, 4, 5, 6] * 3]
    arrays = [numbers(TYPES[n % 5], (3, *shape)) for n, (shape, _) in enumerate(cases)]
    options = ["order = " + ", ".join(map(str, order)) for _, order in cases]
    results = apply(slipstream, "transpose", arrays, options=options)
    for x, (_, order), y in zip(arrays, cases, results, strict=True):
        np.testing.assert_array_equal(y, x.transpose(0, *np.add(order, 1)), strict=True)


@pytest.mark.parametrize("fuse", ["yes", "no"])
@pytest.mark.parametrize(
    ("name", "part"), [("cu8", "u1"), ("cs8", "i1"), ("cs16", "i2"), ("cf32", "f4")]
)
def test_swap_iq_swaps_the_parts_of_every_complex_type(slipstream, name, part, fuse):
    x = numbers(part, (1001, 2))
    x.tofile(slipstream.folder / f"x.{name}")
    config = f"[pipeline]\nfuse = {fuse}\n[read]\n[swap_iq]\n[two]\ntype = swap_iq\n"
    config += f"[three]\ntype = swap_iq\n[write]\npath = y.{name}\n"
    slipstream.run(config, "-i", f"x.{name}", "--batch", 333)
    assert (slipstream.folder / f"y.{name}").read_bytes() == x[:, ::-1].tobytes()


@pytest.mark.parametrize(
    ("shape", "node", "cause"),
    [
        ("scalar", "[crop]\nkeep = 1:", "not scalars"),
        ("4x6", "[crop]\nkeep = 1, 2, 3", "more axes than f32 [4, 6]"),
        ("4x6", "[crop]\nkeep = :, 2:7", "outside axis 1"),
        ("4x6", "[crop]\nkeep = -5", "outside axis 0"),
        ("4x6", "[crop]\nkeep = 99999999999999999999:", "outside axis 0"),
        ("4x6", "[crop]\nkeep = 3:1", "leaves nothing"),
        ("4x6", "[crop]\nkeep = ::0", "step cannot be 0"),
        *[
            ("4x6", f"[crop]\nkeep = {keep}", "whole numbers")
            for keep in ["1.5", "1:2:3:4", "1,,2", "a:b", "..., ...", "1:2 3:4", "2x3"]
        ],
        ("scalar", "[pick]\nchannel = 0", "with channels"),
        ("2", "[pick]\nchannel = 2", "has 0 to 1"),
        ("2", "[pick]\nchannel = 0\naxis = 1", "no axis 1"),
        ("4", "[transpose]", "two axes"),
        *[
            ("4x6", f"[transpose]\norder = {order}", "each axis")
            for order in ["0", "1, 1", "1, 2", "1, 0, 2", "10", "1,", "-1, 0"]
        ],
        ("2", "[swap_iq]", "complex"),
    ],
)
def test_what_does_not_fit_is_refused(host, shape, node, cause):
    assert cause in host.run(f"[generate]\nshape = {shape}\n{node}\n[discard]\n", status=2).stderr


def peak_hertz(host, kind, nodes, shift="yes"):
    """Where a list puts a tone at 12.5 kHz, sampled at 64 kHz about 100 MHz, after `nodes`."""
    tone = np.exp(2j * np.pi * 12.5 / 64 * np.arange(256))
    x = np.stack([0 * tone, tone], axis=1)
    np.save(host.folder / "x.npy", x.astype("c8") if kind == "complex" else x.real.astype("f4"))
    config = "[read]\npath = x.npy\nrate = 64k\ncenter = 100M\n[window]\nsize = 256\nshape = rect\n"
    config += f"[fft]\nshift = {shift}\n[power]\n{nodes}\n[compact]\nabove = 100\n"
    host.run(config + "[write]\npath = peak.csv\nunits = yes\n")
    table = np.atleast_1d(np.genfromtxt(host.folder / "peak.csv", delimiter=",", names=True))
    return table["hz"].mean() if "hz" in table.dtype.names else None


@pytest.mark.parametrize(
    ("kind", "shift", "nodes", "hertz"),
    [
        ("complex", "yes", "[crop]\nkeep = 1, 150:201", 100_012_500),
        ("complex", "yes", "[crop]\nkeep = :, 100::3", 100_012_500),
        ("complex", "no", "[crop]\nkeep = 1, 10:100", 100_012_500),
        ("complex", "yes", "[pick]\nchannel = 1", 100_012_500),
        ("complex", "yes", "[transpose]\n[pick]\nchannel = 1", 100_012_500),
        ("complex", "yes", "[pick]\nchannel = 1\n[resize]\nsize = 1024", 100_012_500),
        ("real", "no", "[crop]\nkeep = 1, :60", 12_500),
        ("real", "no", "[crop]\nkeep = 1, ::2", 12_500),
        ("real", "no", "[crop]\nkeep = 1, 41:70", 12_500),
        ("complex", "no", "[crop]\nkeep = 1, 10:200", None),
        ("complex", "yes", "[crop]\nkeep = 1, ::-1", None),
        ("complex", "yes", "[transpose]", None),
    ],
)
def test_bins_keep_their_true_frequencies_or_have_none(host, kind, shift, nodes, hertz):
    assert peak_hertz(host, kind, nodes, shift) == pytest.approx(hertz, abs=0.01)


def test_density_is_the_same_before_and_after_a_crop(host):
    config = "[read]\nrate = 8k\n[window]\nsize = 64\n[fft]\n[power]\nscaling = density\n"
    config += "[crop]\nfrom = fft\nkeep = :20\n[cut]\ntype = power\nscaling = density\n"
    for dtype in ("f4", "c8"):
        whole, cut = host.compute(config, {"read": numbers(dtype, 256)}, ["power", "cut"])
        np.testing.assert_allclose(cut, whole[:, :20], rtol=1e-5)


def test_a_picked_bin_is_centred_on_its_frequency(host):
    """A tone 100 Hz above bin -2 of 8, found by a second transform of that bin alone."""
    x = np.exp(2j * np.pi * -1900 / 8000 * np.arange(80)).astype("c8")
    np.save(host.folder / "x.npy", x)
    config = (
        "[read]\npath = x.npy\nrate = 8k\ncenter = 1M\n[window]\nsize = 8\nshape = rect\n[fft]\n"
    )
    config += "[pick]\nchannel = 6\n[w]\ntype = window\nsize = 10\nshape = rect\n[f]\ntype = fft\n"
    host.run(config + "[power]\n[compact]\nabove = 9\n[write]\npath = peak.csv\nunits = yes\n")
    assert np.genfromtxt(host.folder / "peak.csv", delimiter=",", names=True)["hz"] == 998_100


def test_spectra_of_channels_count_from_the_centre_of_each(host):
    """A tone 125 Hz above channel 1 of 8."""
    np.save(host.folder / "x.npy", np.exp(2j * np.pi * 1125 / 8000 * np.arange(512)).astype("c8"))
    config = "[read]\npath = x.npy\nrate = 8k\ncenter = 1M\n[channelize]\nchannels = 8\n"
    config += "[window]\nsize = 64\n[fft]\n[power]\n[compact]\nabove = 600\n"
    host.run(config + "[write]\npath = peak.csv\nunits = yes\n")
    peak = np.genfromtxt(host.folder / "peak.csv", delimiter=",", names=True)
    assert (peak["y"], peak["hz"]) == (1, 125)


@pytest.mark.parametrize(("order", "header"), [("1, 0", b"W2 H4 F25:1 A1:12"), ("0, 1", b"A12:1")])
def test_a_transposed_video_has_transposed_pixels(host, order, header):
    (host.folder / "x.y4m").write_bytes(b"YUV4MPEG2 W4 H2 F25:1 A12:1 Cmono\nFRAME\n12345678")
    host.run(f"[read]\npath = x.y4m\n[transpose]\norder = {order}\n[write]\npath = y.y4m\n")
    assert set(header.split()) <= set((host.folder / "y.y4m").read_bytes().split())
