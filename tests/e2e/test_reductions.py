"""`mean`, `sum`, `min` and `max` against NumPy."""

import numpy as np
import pytest

STAGES = ("mean", "sum", "min", "max")
TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", "c8")


def noise(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    x = rng.normal(0.5, 1, shape)
    return (x + 1j * rng.normal(size=shape) if dtype.kind == "c" else x).astype(dtype)


def reference(stage, x, over):
    options, dtype = {}, None
    if stage == "mean" or (stage == "sum" and x.dtype.kind in "fc"):
        options = {"dtype": np.complex128 if x.dtype.kind == "c" else np.float64}
        dtype = x.dtype if x.dtype.kind in "fc" else np.float32
    reduce = getattr(np, stage)
    with np.errstate(invalid="ignore"):
        if over == "frame":
            return np.array(reduce(x.reshape(len(x), -1), axis=1, **options), dtype)
        size = len(x) if over == "all" else over
        groups = [x[first : first + size] for first in range(0, len(x), size)]
        return np.array([reduce(group, axis=0, **options) for group in groups], dtype)


def check(slipstream, inputs, overs, *arguments):
    """Runs every stage that fits each input, for each of `overs`, in one config."""
    cases = {
        f"{stage}_{source}_{over}": (stage, source, over)
        for source, x in inputs.items()
        for stage in (STAGES[:2] if x.dtype.kind == "c" else STAGES)
        for over in overs
    }
    config = "".join(f"[{source}]\ntype = read\n" for source in inputs)
    for name, (stage, source, over) in cases.items():
        config += f"[{name}]\ntype = {stage}\nfrom = {source}\nover = {over}\n"
    results = slipstream.compute(config, inputs, cases, *arguments)
    for (name, (stage, source, over)), got in zip(cases.items(), results, strict=True):
        want = reference(stage, inputs[source], over)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        if stage in ("min", "max") or want.dtype.kind in "iu":
            np.testing.assert_array_equal(got, want, name)
        else:
            peak = np.abs(want[np.isfinite(want)]).max(initial=0)
            tolerance = peak * (1e-12 if want.dtype == np.float64 else 1e-6)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize(
    ("shape", "overs", "batch"),
    [
        ((300_007,), (5003, "all"), 200_003),  # long groups of scalars, at any alignment
        ((5003,), (3, 70), 1000),
        ((9001, 3), (4000, "frame"), 7001),  # narrow rows
        ((601, 2, 516), (16, "all"), 500),  # wide rows that fit vector loads
        ((5, 70_001), (2, "frame"), 3),  # huge frames of odd size
    ],
)
def test_every_type_equals_numpy(slipstream, shape, overs, batch):
    rng = np.random.default_rng(3)
    check(slipstream, {t: noise(rng, shape, t) for t in TYPES}, overs, "--batch", batch)


@pytest.mark.parametrize("batch", [1, 7, 48, 1000])
def test_groups_ignore_where_batches_end(slipstream, batch):
    rng = np.random.default_rng(4)
    inputs = {"scalars": noise(rng, 96, "i2"), "rows": noise(rng, (96, 20), "f4")}
    check(slipstream, inputs, (1, 2, 7, 16, 95, 96, 97, "all", "frame"), "--batch", batch)


@pytest.mark.parametrize("seed", range(4))
def test_random_shapes_groups_and_batches_equal_numpy(slipstream, seed):
    rng = np.random.default_rng(seed)
    frames = int(rng.integers(500, 3000))
    widths = (2 ** rng.uniform(0, 8, 5)).astype(int)
    inputs = {f"x{k}": noise(rng, (frames, n), rng.choice(TYPES)) for k, n in enumerate(widths)}
    overs = {int(2 ** rng.uniform(1, 11)) for _ in range(3)}
    check(slipstream, inputs, [*overs, "frame"], "--batch", rng.integers(20, frames))


def test_nan_and_infinity_reach_only_their_own_group(slipstream):
    x = noise(np.random.default_rng(5), (40, 8), "f8")
    x[3, 1], x[17, 2], x[21, 4], x[22, 4], x[39, 7] = np.nan, -np.nan, np.inf, -np.inf, np.nan
    x[:, 5], x[:, 6] = np.inf, -1 - np.arange(40)
    check(slipstream, {"single": x.astype("f4"), "double": x}, (8, "all", "frame"), "--batch", 7)


@pytest.mark.large
def test_two_to_the_27_floats_are_right_to_a_millionth(slipstream):
    config = """
        [generate]
        signal = ramp
        to = u8
        frames = 128Mi
        [convert]
        scale = 0.1
        [mean]
        [sum]
        from = convert
        """
    mean, total = slipstream.compute(config, {}, ["mean", "sum"])
    want = (np.arange(256, dtype=np.float32) * np.float32(0.1)).mean(dtype=np.float64)
    np.testing.assert_allclose(mean, [want], rtol=1e-6)
    np.testing.assert_allclose(total, [want * 2**27], rtol=1e-6)


def test_an_empty_stream_makes_no_group(slipstream):
    config = "[read]\n[mean]\n[max]\nfrom = read\nover = 4\n"
    for got in slipstream.compute(config, {"read": np.zeros((0, 3), "f4")}, ["mean", "max"]):
        assert got.shape == (0, 3)


def test_a_long_group_works_at_batch_one(host):
    x = noise(np.random.default_rng(6), 20_000, "u4")
    check(host, {"x": x}, ("all",), "--batch", 1)


@pytest.mark.parametrize(
    ("to", "section", "advice"),
    [
        ("cf32", "[max]", "'power'"),
        ("cu8", "[mean]", "'convert'"),
        ("f32", "[sum]\nover = 0", "over"),
    ],
)
def test_what_cannot_be_reduced_is_refused_with_advice(host, to, section, advice):
    config = f"[generate]\nto = {to}\nframes = 4\n{section}\n[discard]\n"
    assert advice in host.run(config, status=2).stderr
