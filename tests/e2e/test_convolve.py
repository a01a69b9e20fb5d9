"""`convolve`, against scipy.ndimage."""

import numpy as np
import pytest
from scipy import ndimage

MODES = {"reflect": "reflect", "zero": "constant"}


def noise(shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    imaginary = 1j * rng.normal(size=shape) if dtype == np.complex64 else 0
    return (rng.normal(1, 1, shape) + imaginary).astype(dtype)


def convolve(slipstream, frames, options, *arguments):
    config = f"[read]\n[convolve]\n{options}\n"
    return slipstream.compute(config, {"read": frames}, ["convolve"], *arguments)[0]


def assert_close(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    share = 1e-13 if got.dtype == np.float64 else 3e-6
    np.testing.assert_allclose(got, wanted, rtol=0, atol=share * np.nanmax(np.abs(wanted)))


def by_padding(picture, kernel, border):
    """The definition. ndimage.convolve reflects wrongly if the kernel dwarfs the picture."""
    padding = [(n - 1 - n // 2, n // 2) for n in kernel.shape]
    padded = np.pad(picture, padding, "symmetric" if border == "reflect" else "constant")
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape)
    return np.einsum("yxij,ij->yx", windows, kernel[::-1, ::-1]).astype(picture.dtype)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(
    ("shape", "sigma", "dtype"),
    [
        ((217, 317), 2, np.float32),
        ((33, 129), 0.4, np.float32),
        ((64, 256), 7.3, np.float64),
        ((40, 50, 3), 1.5, np.float32),
        ((37, 41), 1, np.complex64),
        ((1, 1), 2, np.float32),
        ((3, 5), 20, np.float32),
        ((9, 17), 30, np.float64),
        ((70001, 2), 1, np.float32),
        ((20, 400), 60, np.float32),
        ((1009,), 3, np.float32),
        ((16, 16), 0, np.float32),
    ],
)
def test_a_gaussian_equals_scipy(slipstream, shape, sigma, dtype, border):
    frames = noise((3, *shape), dtype)
    sigmas = [0, sigma, sigma, 0][: frames.ndim]
    got = convolve(slipstream, frames, f"sigma = {sigma}\nborder = {border}", "--batch", 2)
    assert_close(got, ndimage.gaussian_filter(frames, sigmas, mode=MODES[border]))


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("separable", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (3, 3), (4, 6), (1, 9), (8, 1), (17, 16)])
def test_a_kernel_from_a_file_equals_scipy(slipstream, size, separable, border):
    frames = noise((2, 45, 150))
    kernel = np.outer(noise(size[0]), noise(size[1], seed=1)) if separable else noise(size)
    np.save(slipstream.folder / "kernel.npy", kernel)
    got = convolve(slipstream, frames, f"kernel = kernel.npy\nborder = {border}")
    assert_close(got, ndimage.convolve(frames, kernel[None], mode=MODES[border]))


@pytest.mark.parametrize("seed", range(12))
def test_any_kernel_fits_any_picture(slipstream, seed):
    rng = np.random.default_rng(seed)
    shape, size = (2 ** rng.uniform(0, 7, (2, 2))).astype(int)
    border = list(MODES)[seed % 2]
    kernel = rng.normal(size=size) if seed % 3 else np.outer(*map(rng.random, size))
    frames = noise((1, *shape), np.float64)
    np.save(slipstream.folder / "kernel.npy", kernel)
    got = convolve(slipstream, frames, f"kernel = kernel.npy\nborder = {border}")
    assert_close(got[0], by_padding(frames[0], kernel, border))


@pytest.mark.parametrize("text", ["1 0 -1\n2 0 -2\n1 0 -1\n", "# a plus\n0,1,0\r\n1,-4,1\r\n0,1,0"])
def test_a_nan_spreads_only_under_weights_that_are_not_zero(slipstream, text):
    frames = noise((1, 20, 30))
    frames[0, 9, 14] = np.nan
    (slipstream.folder / "kernel.txt").write_text(text)
    kernel = np.loadtxt(text.replace(",", " ").splitlines())
    got = convolve(slipstream, frames, "kernel = kernel.txt")
    assert_close(got, ndimage.convolve(frames, kernel[None]))


def test_rows_take_a_kernel_of_one_axis(slipstream):
    frames, kernel = noise((5, 100)), noise(6)
    np.savetxt(slipstream.folder / "kernel.txt", kernel)
    got = convolve(slipstream, frames, "kernel = kernel.txt")
    assert_close(got, ndimage.convolve1d(frames, kernel))


def test_channels_are_never_mixed(slipstream):
    samples = noise((256, 3))
    config = "[read]\n[window]\nsize = 64\nshape = rect\n[convolve]\nsigma = 2\n"
    (got,) = slipstream.compute(config, {"read": samples}, ["convolve"])
    assert_close(got, ndimage.gaussian_filter1d(samples.reshape(4, 64, 3).swapaxes(1, 2), 2))


@pytest.mark.parametrize(
    ("source", "options", "text", "message"),
    [
        ("shape = 8x8\nto = u8", "sigma = 1", "", "not u8; put 'convert' before it"),
        ("", "sigma = 1", "", "use 'fir'"),
        ("shape = 8x8", "", "", "needs 'sigma'"),
        ("shape = 8x8", "sigma = -1", "", "sigma"),
        ("shape = 8x8", "kernel = k.txt\nsigma = 1", "1", "only for 'kernel = gaussian'"),
        ("shape = 8x8", "kernel = absent.txt", "", "cannot read"),
        ("shape = 8x8", "kernel = k.txt", "", "holds no numbers"),
        ("shape = 8x8", "kernel = k.txt", "1 2\n3", "rows of one length"),
        ("shape = 8x8", "kernel = k.txt", "1 nan", "finite"),
        ("shape = 8x8", "kernel = k.txt", "1 1e300", "too large for f32"),
        ("shape = 8", "kernel = k.txt", "1 2\n3 4", "only one axis"),
    ],
)
def test_what_does_not_fit_is_refused(host, source, options, text, message):
    (host.folder / "k.txt").write_text(text)
    config = f"[generate]\nframes = 1\n{source}\n[convolve]\n{options}\n[discard]\n"
    errors = host.run(config, status=2).stderr
    assert "[convolve]" in errors
    assert message in errors
