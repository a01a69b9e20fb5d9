"""`histogram` against numpy.histogram."""

import numpy as np
import pytest

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]


def expected(x, bins=256, edges=None, over=1):
    """The counts and the `outside` port."""
    if edges is None:
        edges = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max + 1
    low, high = map(float, edges)
    step = len(x) if over == "all" else over
    groups = [x[i : i + step].astype("f8") for i in range(0, len(x), step)]
    counts = [np.histogram(g, bins, (low, high))[0] for g in groups]
    outside = [[(g < low).sum(), (g > high).sum(), np.isnan(g).sum()] for g in groups]
    return np.array(counts), np.array(outside)


def check(slipstream, cases, *arguments):
    """Runs all cases, each an array and its options, as one config. The arrays are equally long."""
    config, inputs, ports = "", {}, []
    for i, (x, options) in enumerate(cases):
        inputs[f"x{i}"] = x
        ports += [f"h{i}", f"h{i}.outside"]
        config += f"[x{i}]\ntype = read\n[h{i}]\ntype = histogram\n"
        for key, value in options.items():
            config += "range = {}, {}\n".format(*value) if key == "edges" else f"{key} = {value}\n"
    results = slipstream.compute(config, inputs, ports, *arguments)
    for i, (x, options) in enumerate(cases):
        for got, want in zip(results[2 * i : 2 * i + 2], expected(x, **options), strict=True):
            np.testing.assert_array_equal(got, want, f"{x.dtype} {x.shape} {options}", strict=True)
    return results[::2]


def noise(dtype, shape):
    info = np.iinfo(dtype)
    x = np.random.default_rng(1).integers(info.min, info.max, shape, dtype, endpoint=True)
    x.flat[:2] = info.min, info.max
    return x


@pytest.mark.parametrize("batch", [1, 7, 100])
def test_every_integer_type_is_counted_over_its_whole_range(slipstream, batch):
    cases = [
        (noise(dtype, (23, size)), options)
        for dtype in INTEGERS
        for size, options in [
            (1031, {}),
            (3, {"bins": 7, "over": 5}),
            (517, {"bins": 1000, "over": "all"}),
        ]
    ]
    check(slipstream, cases, "--batch", batch)


def test_values_on_and_beside_every_edge_fall_as_in_numpy(slipstream):
    cases = []
    for dtype in ["f4", "f8"]:
        for bins, edges in [(7, (0, 10)), (1000, (-0.1, 0.7)), (3, (1e-30, 1e30)), (1, (-1, 1))]:
            on = np.linspace(*edges, bins + 1).astype(dtype)
            beside = [np.nextafter(on, on.dtype.type(way)) for way in (-np.inf, np.inf)]
            odd = np.array([np.nan, -np.nan, np.inf, -np.inf, -0.0], dtype)
            cases.append((np.concatenate([on, *beside, odd])[None], {"bins": bins, "edges": edges}))
    for dtype in INTEGERS:
        x = np.resize(np.arange(-70, 128), (1, 2000)).astype(dtype)
        for bins, edges in [(7, (0, 10)), (16, (-8, 56)), (10, (0.5, 99.5)), (600, (-300, 300))]:
            cases.append((x, {"bins": bins, "edges": edges}))
    wide = 2**60 + np.arange(-2000, 6000)[None]
    cases.append((wide, {"bins": 4, "edges": (2.0**60, 2.0**60 + 4096)}))
    check(slipstream, cases)


def test_negative_bytes_are_counted(slipstream):
    x = np.array([[-60, -1, 10, 63]], "i1")
    (counts,) = check(slipstream, [(x, {"bins": 4, "edges": (-60, 64)})])
    assert counts.tolist() == [[1, 1, 1, 1]]


@pytest.mark.parametrize("batch", [100_003, 4_000_000])
def test_groups_of_scalars_may_span_batches_and_end_short(slipstream, batch):
    size = 1_300_021
    uniform = noise("u1", size)
    skewed = np.random.default_rng(2).geometric(0.4, size).astype("u1")
    cases = [(x, {"over": 512 * 1024}) for x in (uniform, skewed, np.full(size, 7, "u1"))]
    cases += [(uniform, {"over": over}) for over in (4099, 100_003, 2**61, "all")]
    cases += [(noise("u2", size), {"bins": 65536, "over": over}) for over in (600_000, 65_000)]
    cases += [(noise("i4", size), {"bins": 600_000, "over": "all"})]
    check(slipstream, cases, "--batch", batch)


def test_each_large_picture_gets_its_own_histogram(slipstream):
    shape = (3, 1081, 1919)
    check(slipstream, [(noise("u1", shape), {}), (noise("u2", shape), {"bins": 4096})])


@pytest.mark.large
def test_a_count_passes_two_to_the_32(slipstream):
    if slipstream.device == "sim":
        pytest.skip("sim runs the CPU's code, more slowly")
    np.save(slipstream.folder / "flat.npy", np.full((16, 2**20), 9, "u1"))
    config = "[read]\npath = flat.npy\nrepeat = 257\npreload = device\n[histogram]\nover = all\n"
    (counts,) = slipstream.compute(config, {}, ["histogram"])
    assert counts[0, 9] == counts.sum() == 2**32 + 2**24


def test_the_bytes_of_a_real_text_are_counted(slipstream, data):
    config = "[read]\nformat = u8\n[histogram]\nover = 512Ki\n"
    path = next(data.rglob("alice29.txt"))
    (counts,) = slipstream.compute(config, {}, ["histogram"], "-i", path)
    np.testing.assert_array_equal(counts, [np.bincount(np.fromfile(path, "u1"), minlength=256)])


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("f32", "", "needs 'range = low, high'"),
        ("cf32", "range = 0, 1", "needs real numbers"),
        ("f64", "range = 1e15, 1000000000000001", "cannot cut"),
        ("f64", "range = -1e308, 1e308", "cannot cut"),
        ("u8", "bins = 0", "bins"),
        ("u8", "over = 0", "over"),
    ],
)
def test_what_cannot_be_counted_is_refused(host, to, options, message):
    config = f"[generate]\nto = {to}\nframes = 9\n[histogram]\n{options}\n[discard]\n"
    assert message in host.run(config, status=2).stderr


FIELD = "[read]\n[compact]\nabove = 0\n[histogram]\n"


@pytest.mark.parametrize("batch", [1, 7, "auto"])
@pytest.mark.parametrize(
    "dtype, shape", [("f4", (300,)), ("i1", (40, 33)), ("f8", (23, 5, 7)), ("u2", (9, 150, 301))]
)
def test_a_field_of_a_list_is_counted(slipstream, dtype, shape, batch):
    x = np.random.default_rng(2).integers(-50, 100, shape).clip(0 if dtype == "u2" else None)
    x = x.astype(dtype)
    x[3:6] = 0
    where = np.nonzero(x > 0)
    names = ["frame", *[[], ["index"], ["y", "x"]][x.ndim - 1]]
    columns = dict(zip(names, where, strict=True)) | {"value": x[where]}
    cases = [(name, over, 16) for name in columns for over in (1, 4, "all")] + [("value", 2, 9000)]
    config = "[read]\n[compact]\nabove = 0\n" + "".join(
        f"[h{i}]\ntype = histogram\nfrom = compact\nfield = {name}\nover = {over}\n"
        f"bins = {bins}\nrange = 2, 66\n"
        for i, (name, over, bins) in enumerate(cases)
    )
    ports = [f"h{i}{port}" for i in range(len(cases)) for port in ("", ".outside")]
    results = slipstream.compute(config, {"read": x}, ports, "--batch", batch)
    for i, (name, over, bins) in enumerate(cases):
        step = len(x) if over == "all" else over
        groups = [columns[name][where[0] // step == g] for g in range(-(-len(x) // step))]
        counts = [np.histogram(g.astype("f8"), bins, (2, 66))[0] for g in groups]
        np.testing.assert_array_equal(results[2 * i], counts, f"{name} over {over}")
        outside = [[(g < 2).sum(), (g > 66).sum(), 0] for g in groups]
        np.testing.assert_array_equal(results[2 * i + 1], outside, f"{name} over {over}")


@pytest.mark.parametrize("batch", [1, 7, "auto"])
def test_bursts_are_counted_over_all_though_they_come_out_late(slipstream, batch):
    x = np.random.default_rng(1).random(200, "f4")
    x[-9:] = 1
    config = "[read]\n[bursts]\nabove = 0.6\ngap = 1\n" + "".join(
        f"[{name}]\ntype = histogram\nfrom = bursts\nfield = {name}\nover = all\nrange = 0, 256\n"
        for name in ("frame", "length")
    )
    ports = ["bursts", "frame", "length"]
    bursts, *results = slipstream.compute(config, {"read": x}, ports, "--batch", batch)
    for name, counts in zip(ports[1:], results, strict=True):
        np.testing.assert_array_equal(counts, [np.bincount(bursts[name], minlength=256)])


@pytest.mark.parametrize("node", ["[count]", "[histogram]\nfield = length\nover = 9"])
def test_bursts_cannot_be_counted_by_frame(host, node):
    refusal = host.run(f"[generate]\n[bursts]\nabove = 1\n{node}\n[discard]\n", status=2).stderr
    assert "after its frame has passed" in refusal


def test_an_emitted_field_may_be_unaligned_and_nan_is_outside(slipstream):
    x = np.array([[2, 0, np.nan, np.inf, -1, 2]], "f4")
    (slipstream.folder / "k.c").write_text(
        "void kernel(const float *x, size_t i, sl_list *out) { sl_emit(out, i, x[i]); }\n"
    )
    config = "[read]\n[kernel]\nsource = k.c\nemit = at:u8, level:f64\n"
    config += "[histogram]\nfield = level\nbins = 4\nrange = 0, 4\n"
    counts, outside = slipstream.compute(config, {"read": x}, ["histogram", "histogram.outside"])
    assert (counts.tolist(), outside.tolist()) == ([[1, 0, 2, 0]], [[1, 1, 1]])


def test_the_records_of_a_counted_list_stay_on_the_device(host):
    config = FIELD.replace("[read]", "[generate]\nshape = 99\nframes = 9")
    config += "field = index\nrange = 0, 99\n[write]\npath = h.npy\n"
    plan = host.call("check", host.config(config), "--device", "sim").stdout.decode()
    assert "download histogram" in plan
    assert "download compact" not in plan


@pytest.mark.parametrize(
    "config, message",
    [
        (FIELD, "needs 'field = NAME' to count a list; its columns are frame, index, value"),
        (FIELD + "field = valeu\n", "no column 'valeu'; it has frame, index, value"),
        (FIELD + "field = Value\n", "needs 'range = low, high' to count f32"),
        ("[read]\n[histogram]\nfield = value\n", "names a column of a list, but the input is f32"),
    ],
)
def test_a_field_that_does_not_fit_is_refused(host, config, message):
    np.save(host.folder / "x.npy", np.ones((2, 3), "f4"))
    assert message in host.run(config, "-i", "x.npy", "-o", "histogram=h.npy", status=2).stderr
