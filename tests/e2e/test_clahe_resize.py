"""clahe and resize, against OpenCV."""

import cv2
import numpy as np
import pytest
from test_pictures import apply, assorted_pictures, random_integers

METHODS = {"linear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}


def check_clahe(slipstream, cases, *arguments):
    """Each case is pictures, a clip and the tiles."""
    options = [f"clip = {clip}\ntiles = {rows}x{columns}" for _, clip, (rows, columns) in cases]
    results = apply(slipstream, "clahe", [x for x, *_ in cases], *arguments, options=options)
    for (x, clip, tiles), y in zip(cases, results, strict=True):
        expected = [cv2.createCLAHE(clip, tiles[::-1]).apply(picture) for picture in x]
        np.testing.assert_array_equal(y, expected, f"{x.dtype} {x.shape} {clip} {tiles}")
        assert y.dtype == x.dtype


@pytest.mark.parametrize("batch", [1, 4])
def test_clahe_equals_opencv_at_any_size(slipstream, batch):
    shapes = [(1, 1), (1, 4099), (3, 2), (64, 96), (64, 97), (217, 317)]
    cases = [(assorted_pictures(shape), 2, (8, 8)) for shape in shapes]
    cases += [(cases[-1][0], clip, (1, 1)) for clip in (0, 0.01, 40)]
    check_clahe(slipstream, cases, "--batch", batch)


def test_clahe_of_random_settings_equals_opencv(slipstream):
    random = np.random.default_rng(7)
    cases = []
    for dtype, most_tiles in [("u1", 12)] * 12 + [("u2", 4)] * 6:
        top = np.iinfo(dtype).max
        x = random.normal(
            top / 2, top / random.choice([3, 30, 3000]), (2, *random.integers(1, 300, 2))
        )
        tiles = tuple(map(int, random.integers(1, most_tiles, 2)))
        cases.append((x.clip(0, top).astype(dtype), random.choice([0, 0.7, 2, 5.5, 900]), tiles))
    check_clahe(slipstream, cases)


def test_clahe_of_large_pictures_equals_opencv(slipstream):
    dull = np.random.default_rng(1).normal(110, 9, (1, 1081, 1921))
    cases = [(dull.astype("u1"), 2, (8, 8)), (dull[:, 1:, 1:].astype("u1"), 2, (8, 8))]
    check_clahe(slipstream, [*cases, ((200 * dull).astype("u2"), 4, (2, 3))])


def test_clahe_of_a_photograph_with_the_defaults_equals_opencv(slipstream, data):
    x = cv2.imread(str(data / "image" / "camera.png"), cv2.IMREAD_GRAYSCALE)
    (y,) = apply(slipstream, "clahe", [x[None]])
    np.testing.assert_array_equal(y[0], cv2.createCLAHE(2, (8, 8)).apply(x), strict=True)


def test_clahe_takes_each_plane_alone(slipstream):
    x = random_integers("u1", (2, 3, 20, 30, 1))
    expected = [cv2.createCLAHE(2).apply(plane) for plane in x.reshape(6, 20, 30)]
    np.testing.assert_array_equal(*apply(slipstream, "clahe", [x]), np.reshape(expected, x.shape))


def resizes():
    """Shapes before and after: special ratios, thin pictures, colours and random ones."""
    yield from [((60, 90, c), (30, 45)) for c in (1, 2, 3, 4, 5)]
    yield from [((60, 90), size) for size in [(60, 90), (20, 18), (60, 45), (120, 180), (1, 1)]]
    yield from [((1, 1), (5, 7)), ((1, 4099), (1, 1000)), ((217, 317, 3), (300, 100))]
    random = np.random.default_rng(5)
    for _ in range(12):
        yield tuple(random.integers(1, 200, 2)), tuple(map(int, random.integers(1, 130, 2)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("u1", 0), ("u2", 0), ("i2", 0), ("f4", 1e-6)])
def test_resize_equals_opencv(slipstream, method, dtype, tolerance):
    cv2.ipp.setUseIPP(False)  # which blends wider types with other weights than OpenCV's own
    cases = list(resizes())
    arrays = [random_integers(dtype.replace("f4", "u2"), (3, *shape)) for shape, _ in cases]
    arrays = [x.astype(dtype) / 65535 if dtype == "f4" else x for x in arrays]
    options = [f"size = {rows}x{columns}\nmethod = {method}" for _, (rows, columns) in cases]
    results = apply(slipstream, "resize", arrays, "--batch", 2, options=options)
    for x, (_, size), y in zip(arrays, cases, results, strict=True):
        expected = np.array([cv2.resize(p, size[::-1], interpolation=METHODS[method]) for p in x])
        assert (y.dtype, y.shape) == (x.dtype, (3, *size, *x.shape[3:]))
        error = abs(y.astype("f8") - expected.reshape(y.shape)).max()
        assert error <= tolerance, (x.shape, size)


def test_resize_takes_a_scale_and_rows(slipstream):
    picture, row = random_integers("u1", (2, 31, 50)), random_integers("u1", (2, 50))
    options = ["scale = 1.5", "scale = 1%", "size = 20"]
    large, dot, short = apply(slipstream, "resize", [picture, picture, row], options=options)
    np.testing.assert_array_equal(large, [cv2.resize(p, (75, 46)) for p in picture])
    np.testing.assert_array_equal(dot, [cv2.resize(p, (1, 1)) for p in picture])
    np.testing.assert_array_equal(short, [cv2.resize(r[None], (20, 1))[0] for r in row])


@pytest.mark.parametrize(
    ("source", "node", "cause"),
    [
        ("shape = 4x4", "[clahe]", "'convert'"),
        ("to = u8\nshape = 4x4x3", "[clahe]", "'gray'"),
        ("to = u8\nshape = 16", "[clahe]", "needs pictures"),
        ("to = u8\nshape = 4x4", "[clahe]\ntiles = 8", "rows x columns"),
        ("to = u8\nshape = 4x4", "[clahe]\ntiles = 2000x1", "at most 1024"),
        ("to = u8\nshape = 4x4", "[clahe]\nclip = -1", "at least 0"),
        ("to = u8\nshape = 50000x50000", "[clahe]\ntiles = 1x1", "more 'tiles'"),
        ("to = f64\nshape = 4x4", "[resize]\nscale = 2", "'convert'"),
        ("to = u8", "[resize]\nscale = 2", "'resample'"),
        ("shape = 4x4", "[resize]", "either"),
        ("shape = 4x4", "[resize]\nscale = 2\nsize = 8x8", "either"),
        ("shape = 4x4x3", "[resize]\nsize = 8x8x3", "rows x columns"),
        ("shape = 4x4", "[resize]\nscale = 0", "at least"),
        ("shape = 4x4", "[resize]\nscale = 1e9", "16777216 at most"),
        ("shape = 4x4", "[resize]\nsize = 1Mx1M", "64 GiB"),
    ],
)
def test_what_does_not_fit_is_refused(host, source, node, cause):
    assert cause in host.run(f"[generate]\n{source}\n{node}\n[discard]\n", status=2).stderr
