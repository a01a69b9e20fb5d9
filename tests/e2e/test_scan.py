"""`scan` against numpy.cumsum."""

import numpy as np
import pytest

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def values(dtype, shape):
    rng = np.random.default_rng(3)
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    return np.frombuffer(rng.bytes(np.prod(shape) * int(dtype[1])), dtype).reshape(shape)


def expected(x, along, inclusive):
    rows = x.reshape(len(x), -1)
    rows = rows.T if along == "time" else rows
    sums = np.cumsum(rows, axis=1, dtype=x.dtype.kind + "8")
    if not inclusive:
        sums = np.pad(sums[:, :-1], [(0, 0), (1, 0)])
    sums = (sums.T if along == "time" else sums).reshape(x.shape)
    return sums.astype(x.dtype) if x.dtype.kind == "f" else sums


def check(slipstream, arrays, *arguments):
    """Scans each of the equally long arrays in both directions, inclusively and not."""
    config, inputs, cases = "", {}, {}
    for i, x in enumerate(arrays):
        inputs[f"x{i}"] = x
        config += f"[x{i}]\ntype = read\n"
        for along, inclusive in [("frame", i % 2), ("time", 1 - i % 2)]:
            cases[f"{along}{i}"] = x, along, inclusive
            config += f"[{along}{i}]\ntype = scan\nfrom = x{i}\n"
            config += f"along = {along}\ninclusive = {inclusive}\n"
    results = slipstream.compute(config, inputs, list(cases), *arguments)
    for got, (x, along, inclusive) in zip(results, cases.values(), strict=True):
        want, case = expected(x, along, inclusive), f"{x.dtype} {x.shape} {along} {inclusive}"
        if x.dtype.kind == "f":
            peak = np.abs(want[np.isfinite(want)]).max()
            np.testing.assert_allclose(got, want, 0, 1e-6 * peak, err_msg=case, strict=True)
        else:
            np.testing.assert_array_equal(got, want, case, strict=True)
    return results


@pytest.mark.parametrize("batch", [1, 7, 100])
def test_every_type_and_shape_sums_as_numpy(slipstream, batch):
    shapes = [(23,), (23, 5, 7), (23, 4999)]
    check(slipstream, [values(t, shape) for t in TYPES for shape in shapes], "--batch", batch)


@pytest.mark.parametrize("batch", [70_001, 400_000])
def test_long_streams_of_small_frames_run_on_across_batches(slipstream, batch):
    frames = 300_007
    arrays = [values(t, frames) for t in ["u4", "i1", "f4", "f8"]]
    arrays += [values("i2", (frames, 2)), values("f4", (frames, 3)), values("u1", (frames, 19))]
    check(slipstream, arrays, "--batch", batch)


def test_large_frames_start_again_at_zero(slipstream):
    arrays = [values("u4", (3, size)) for size in (4608, 2**20, 1_000_003)]
    check(slipstream, [*arrays, values("f4", (3, 1_000_003))])


def test_many_wide_frames_sum_down_their_columns(slipstream):
    check(slipstream, [values("i4", (900, 100)), values("u1", (900, 8200))], "--batch", 900)


def test_nan_and_infinity_reach_only_the_sums_that_hold_them(slipstream):
    x = values("f4", (6, 10_000))
    x[1, 5000], x[3, 17] = np.nan, np.inf
    check(slipstream, [x, x])


def test_float_sums_repeat_bit_for_bit(slipstream):
    x = values("f8", 3_000_000)
    config = "[read]\n[scan]\nalong = time\n"
    first, second = (slipstream.compute(config, {"read": x}, ["scan"])[0] for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.large
def test_f32_sums_do_not_stall_in_a_long_stream(slipstream):
    config = """
        [read]
        repeat = 128
        preload = device
        [scan]
        along = time
        inclusive = yes
        [max]
    """
    (total,) = slipstream.compute(config, {"read": np.full(2**20, 0.1, "f4")}, ["max"])
    np.testing.assert_allclose(total, [0.1 * 2**27], rtol=1e-6)


def test_complex_input_is_refused(host):
    config = "[generate]\nto = cf32\nframes = 9\n[scan]\n[discard]\n"
    assert "needs real numbers" in host.run(config, status=2).stderr
