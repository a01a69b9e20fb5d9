"""colormap, diff, gray and equalize, against matplotlib, NumPy and OpenCV."""

import cv2
import matplotlib
import numpy as np
import pytest
from cases import apply
from formats import noise
from signals import assorted_pictures

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
MAPS = ["viridis", "magma", "inferno", "plasma", "turbo", "gray"]


def colors(name, x, low, high):
    share = np.clip((x.astype(np.float64) - low) / (high - low), 0, 1)
    return matplotlib.colormaps[name](np.nan_to_num(share), bytes=True)[..., :3]


def test_every_colormap_equals_matplotlib_and_nan_is_lowest(slipstream):
    x = np.linspace(-110, -40, 7 * 301, dtype=np.float32).reshape(7, 301)
    x[0, :7] = [np.nan, np.inf, -np.inf, 3e38, -100, -50, -75]
    options = [f"range = -100, -50\nmap = {name}" for name in MAPS]
    results = apply(slipstream, "colormap", [x] * len(MAPS), "--batch", 3, options=options)
    for name, y in zip(MAPS, results, strict=True):
        np.testing.assert_array_equal(y, colors(name, x, -100, -50), name, strict=True)


def test_colormap_takes_every_real_type_and_rank(slipstream):
    values = np.random.default_rng(1).integers(-20, 128, (9, 5, 7))
    arrays = [*(values.astype(t) for t in [*INTEGERS, "f8"]), values[:, 0, 0]]
    results = apply(slipstream, "colormap", arrays, options=["range = -7, 100"] * len(arrays))
    for x, y in zip(arrays, results, strict=True):
        np.testing.assert_array_equal(y, colors("viridis", x, -7, 100), strict=True)


@pytest.mark.parametrize("batch", [1, 7, "auto"])
def test_colormap_takes_its_range_from_the_first_run_that_is_not_flat(slipstream, batch):
    random = np.random.default_rng(1)
    growth = np.linspace(1, 3, 40)[:, None]
    rows = (random.normal(size=(40, 8192)) * growth).astype("f4")  # 8 make a run
    rows[1, :3] = np.nan, np.inf, -np.inf
    late = rows.copy()
    late[:8], late[8:19] = np.nan, 0.5
    moving = (random.integers(0, 80, (40, 65536)) * growth).astype("u1")
    moving[0] = 0
    scalars = random.normal(size=40)
    cases = [(rows, 0, 8), (late, 16, 24), (moving, 1, 2), (scalars, 0, 40)]
    arrays = [x for x, *_ in cases] + [np.full((40, 5), 3, "i2")]
    *results, flat = apply(slipstream, "colormap", arrays, "--batch", batch)
    for (x, first, end), y in zip(cases, results, strict=True):
        seen = x[first:end][np.isfinite(x[first:end])].astype("f8")
        blanked = np.concatenate([np.full(x[:first].shape, np.nan), x[first:]])
        np.testing.assert_array_equal(y, colors("viridis", blanked, seen.min(), seen.max()))
    np.testing.assert_array_equal(flat, colors("viridis", np.zeros((40, 5)), 0, 1))


def test_colormap_looks_at_a_second_at_most_and_afresh_in_each_file(slipstream):
    x = np.arange(60.0).reshape(30, 2)
    for name, offset in [("a", 0), ("b", 500)]:
        np.save(slipstream.folder / f"{name}.npy", x + offset)
    config = "[read]\npath = ?.npy\nrate = 10\n[colormap]\n[write]\npath = {name}-out.npy\n"
    slipstream.run(config, "--batch", 4)
    for name in "ab":
        y = np.load(slipstream.folder / f"{name}.npy-out.npy")
        np.testing.assert_array_equal(y, colors("viridis", x, 0, 19))


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_diff_of_integers_is_exact_and_saturates(slipstream, batch):
    arrays = [noise((19, *shape), t) for t in INTEGERS for shape in [(), (37,), (4, 16)]]
    for x, y in zip(arrays, apply(slipstream, "diff", arrays, "--batch", batch), strict=True):
        exact = x.astype(object)
        distance = abs(np.diff(exact, axis=0, prepend=exact[:1]))
        expected = np.minimum(distance, np.iinfo(x.dtype).max).astype(x.dtype)
        np.testing.assert_array_equal(y, expected, strict=True)


def test_diff_of_floats_starts_with_zeros_even_for_nan(slipstream):
    parts = np.random.default_rng(1).normal(size=(2, 19, 12))
    parts[0, 0, 0] = np.nan
    arrays = [parts[0], parts[0].astype("f4"), (1e30 * (parts[0] + 1j * parts[1])).astype("c8")]
    for x, y in zip(arrays, apply(slipstream, "diff", arrays, "--batch", 7), strict=True):
        expected = abs(np.diff(x, axis=0))
        assert y.dtype == expected.dtype
        assert not y[0].any()
        np.testing.assert_allclose(y[1:], expected, rtol=1e-6)


def test_gray_equals_opencv(slipstream):
    arrays = [noise((3, 61, 67, c), t) for t in ("u1", "u2") for c in (3, 4)]
    arrays += [(x / 65535).astype("f4") for x in arrays[2:]]
    for x, y in zip(arrays, apply(slipstream, "gray", arrays, "--batch", 2), strict=True):
        code = cv2.COLOR_RGB2GRAY if x.shape[-1] == 3 else cv2.COLOR_RGBA2GRAY
        expected = np.array([cv2.cvtColor(picture, code) for picture in x])
        np.testing.assert_allclose(y, expected, atol=1e-6, rtol=0, strict=True)


def test_gray_passes_grey_through(slipstream):
    x = noise((3, 5, 3, 2), "u2")
    for y in apply(slipstream, "gray", [x, x[..., :1].copy(), x[..., 0].copy()]):
        np.testing.assert_array_equal(y, x[..., 0], strict=True)


def test_gray_knows_the_colours_of_a_row(host):
    x = np.linspace(0, 1, 60).reshape(6, 10)
    (y,) = host.compute("[read]\n[colormap]\nrange = 0, 1\n[gray]\n", {"read": x}, ["gray"])
    expected = cv2.cvtColor(colors("viridis", x, 0, 1).copy(), cv2.COLOR_RGB2GRAY)
    np.testing.assert_array_equal(y, expected, strict=True)


def assert_equalized(x, y):
    np.testing.assert_array_equal(y, np.array([cv2.equalizeHist(p) for p in x]), strict=True)


@pytest.mark.parametrize(("batch", "preload"), [(1, "no"), (4, "no"), (1, "device")])
def test_equalize_equals_opencv_at_any_size(slipstream, batch, preload):
    shapes = [(1, 1), (1, 3), (1, 4099), (128, 256), (1, 32769), (217, 317), (1080, 1920)]
    arrays = [assorted_pictures(shape) for shape in shapes]
    flags = [f for i in range(len(arrays)) for f in ("--set", f"x{i}.preload={preload}")]
    results = apply(slipstream, "equalize", arrays, "--batch", batch, *flags)
    for x, y in zip(arrays, results, strict=True):
        assert_equalized(x, y)


@pytest.mark.parametrize("shape", ["48x64x3", "217x317x3"])
def test_equalize_takes_each_plane_as_a_picture(slipstream, shape):
    config = f"[generate]\nsignal = video\nto = u8\nshape = {shape}\nframes = 5\nnoise = 0.02\n"
    config += "[transpose]\norder = 2, 0, 1\n[equalize]\n"
    x, y = slipstream.compute(config, {}, ["transpose", "equalize"], "--batch", 2)
    assert_equalized(np.concatenate(x), np.concatenate(y))


def test_equalize_takes_more_frames_than_a_grid_has_rows(slipstream):
    x = noise((70_001, 1, 7), "u1")
    assert_equalized(x, *apply(slipstream, "equalize", [x], "--batch", 70_001))


def test_equalize_of_a_photograph_equals_opencv(slipstream, data):
    x = cv2.imread(str(data / "image" / "camera.png"), cv2.IMREAD_GRAYSCALE)[None]
    assert_equalized(x, *apply(slipstream, "equalize", [x]))


@pytest.mark.parametrize(
    ("source", "node", "cause"),
    [
        ("to = cf32", "[colormap]\nrange = 0, 1", "'power'"),
        ("shape = 1x1x1x1x1x2", "[colormap]\nrange = 0, 1", "6 axes"),
        ("to = cu8", "[diff]", "'convert'"),
        ("to = i32\nshape = 4x4x3", "[gray]", "'convert'"),
        ("to = u8\nshape = 4x4x5", "[gray]", "1 to 4 colours"),
        ("to = u16\nshape = 4x4", "[equalize]", "'convert'"),
        ("to = u8\nshape = 4x4x3", "[equalize]", "'gray'"),
    ],
)
def test_a_type_or_shape_that_does_not_fit_is_refused(host, source, node, cause):
    assert cause in host.run(f"[generate]\n{source}\n{node}\n[discard]\n", status=2).stderr
