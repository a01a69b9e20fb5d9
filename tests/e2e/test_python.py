"""The Python module, on the library beside the program. test_python_gpu.py has arrays on a GPU."""

import gc
import gzip
import subprocess
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import slipstream as sl
from conftest import DEVICES, ROOT
from formats import COPY, assert_same
from plugins import build_adder
from python_jobs import BYTES, FOREVER, GRID, RUNNING_SUM, SPECTRA, assert_spectra
from slipstream import _library

pytestmark = pytest.mark.filterwarnings("ignore:.*the input is empty")


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


def joined(pieces, sink="write"):
    return np.concatenate([piece[sink] for piece in pieces])


@pytest.mark.parametrize("batch", [333, "auto"])
@pytest.mark.parametrize("shape", [(-1,), (-1, 2)])
def test_spectra_of_an_array_equal_numpy(device, shape, batch):
    options = {"pipeline.batch": batch}
    results = sl.run(SPECTRA, {"read": BYTES.reshape(shape)}, device=device, options=options)
    assert_spectra(results["write"])


def test_a_large_array_of_an_odd_length_comes_back_whole(device):
    x = np.resize(BYTES[:39_989], 20_000_003)
    y = sl.run(COPY, {"read": x}, device=device, options={"pipeline.batch": "3M"})["write"]
    assert np.array_equal(y, x)


def test_a_config_file_and_its_own_input_and_output(tmp_path):
    np.save(tmp_path / "x.npy", GRID)
    config = tmp_path / "job.ini"
    config.write_text(
        f"[read]\npath = {tmp_path}/x.npy\n[write]\npath = {tmp_path}/y.npy\n"
        "[max]\nfrom = read\n[Peak]\ntype = write\n"
    )
    for path in (config, str(config)):
        results = sl.run(path)
        assert list(results) == ["Peak"]
        assert_same(results["Peak"], GRID.max(axis=0, keepdims=True))
    assert_same(np.load(tmp_path / "y.npy"), GRID)
    options = {"write.path": None, "read.path": bytes(tmp_path / "x.npy")}
    assert_same(sl.run(config, options=options)["write"], GRID)


def test_an_option_reaches_a_node_with_capitals_beyond_ascii():
    config = "[read]\n[Übertrag]\ntype = scan\n[write]"
    got = sl.run(config, {"read": [1, 2, 3]}, options={"Übertrag.along": "time"})
    assert_same(got["write"], np.array([0, 1, 3]))


def test_text_as_windows_saves_it_and_options_of_any_type():
    config = "\ufeff[read]\r\n[Scan]\r\n[write]\r\n"
    options = {"scan.along": "time", "SCAN.inclusive": True, "pipeline.batch": np.int64(2)}
    assert_same(sl.run(config, {"read": [1, 2, 3]}, options=options)["write"], np.array([1, 3, 6]))


@pytest.mark.parametrize("dtype", [*"BbHhIiQqfd", "complex64"])
def test_each_type_comes_back_as_it_went(device, dtype):
    x = BYTES[:600].astype(dtype).reshape(50, 3, 4)
    assert_same(sl.run(COPY, {"read": x}, device=device)["write"], x)


def read_only(x):
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        (GRID[::2, ::-1, 1:], "f4"),
        (GRID.T, "f4"),
        (np.broadcast_to(GRID[0], (4, 6, 8)), "f4"),
        (GRID.astype(">f8"), "f8"),
        (np.frombuffer(BYTES.data, "i4", 100, offset=1), "i4"),
        (read_only(GRID.copy()), "f4"),
        (GRID > 0, "u1"),
        (GRID.astype("f2"), "f4"),
        (GRID * (1 + 2j), "c8"),
        (GRID.astype("c16"), "c8"),
        (GRID[:0], "f4"),
        ([[1.5, 2], [3, 4]], "f8"),
    ],
)
def test_an_awkward_array_is_converted(given, dtype):
    assert_same(sl.run(COPY, {"read": given})["write"], np.array(given, dtype))


def test_bytes_at_an_odd_address_are_read_as_pairs():
    for given in (BYTES[1:101], BYTES[1:101].tobytes()):
        got = sl.run(COPY, {"read": given}, options={"read.format": "cu8"})["write"]
        assert_same(got, BYTES[1:101].reshape(50, 2))


@pytest.mark.parametrize(
    ("given", "options"),
    [
        (np.array(["a", "b"]), {}),
        (np.array([1, None]), {}),
        (np.zeros(3, "i4,f4"), {}),
        (np.zeros(3, "datetime64[s]"), {}),
        (np.zeros(3, np.longdouble), {}),
        (np.ma.array([1, 2], mask=[0, 1]), {}),
        (np.float32(1), {}),
        ("capture.cu8", {}),
        (np.zeros((1,) * 8), {}),
        (np.zeros((4, 0)), {}),
        (GRID, {"read.format": "cu8"}),
        (BYTES[:101], {"read.format": "cu8"}),
        (GRID, {"read.shape": "8x6"}),
    ],
)
def test_an_array_that_does_not_fit_is_refused(given, options):
    with pytest.raises(sl.ConfigError, match=r"\[read\]"):
        sl.run(COPY, {"read": given}, options=options)


@pytest.mark.parametrize("batch", [7, "auto"])
@pytest.mark.parametrize("x", [GRID, GRID.ravel(), GRID[:0], -abs(GRID)])
def test_a_list_is_a_structured_array(device, x, batch):
    config = "[read]\n[compact]\nabove = 1\n[write]\n"
    got = sl.run(config, {"read": x}, device=device, options={"pipeline.batch": batch})["write"]
    assert got.dtype.names == (*("frame", "y", "x")[: x.ndim], "value")
    expected = [*np.nonzero(x > 1), x[x > 1]]
    for name, column in zip(got.dtype.names, expected, strict=True):
        np.testing.assert_array_equal(got[name], column)


def test_gzip_gives_its_bytes(device):
    config = "[read]\n[gzip]\nchunk = 4Ki\n[write]\n"
    got = sl.run(config, {"read": BYTES}, device=device, options={"pipeline.batch": 9000})["write"]
    assert gzip.decompress(got.tobytes()) == BYTES.tobytes()


@pytest.mark.parametrize(
    ("config", "arguments", "kind", "message"),
    [
        ("[read]\n[fft]\nshfit = 1\n[write]", {}, sl.ConfigError, r":3: \[fft\] .* mean 'shift'"),
        ("absent.ini", {}, sl.Error, "absent.ini"),
        ("[read]\n[write]\0\npath = x", {}, sl.ConfigError, "NUL"),
        (COPY, {"options": {"batch": 1}}, sl.ConfigError, "NODE.KEY"),
        (COPY, {"options": {"raed.rate": 1}}, sl.ConfigError, "^options: .*raed"),
        (COPY, {"device": "tpu"}, sl.ConfigError, "tpu"),
        (COPY, {"inputs": {"raed": GRID}}, sl.ConfigError, "^inputs: .*raed"),
        (COPY, {"inputs": GRID}, TypeError, "inputs are a dict"),
        (COPY, {"inputs": {}, "options": {"read.path": "absent.npy"}}, sl.RunError, "absent.npy"),
        ("[read]\n[map]\nexpr = x\n[write]", {"no_code": True}, sl.ConfigError, "runs code"),
    ],
)
def test_a_mistake_raises_its_message(config, arguments, kind, message):
    with pytest.raises(kind, match=message):
        sl.run(config, **{"inputs": {"read": GRID}} | arguments)


def test_a_failed_run_raises_and_keeps_what_was_finished(device):
    config = "[a]\ntype = read\n[b]\ntype = read\n[map]\nfrom = a, b\nexpr = x + y\n[write]\n"
    with sl.Pipeline(config, {"a": GRID, "b": GRID[:20]}, device=device) as pipeline:
        with pytest.raises(sl.RunError, match=r"\[b\]"):
            pipeline.finish()
        assert_same(pipeline.pull()["write"], 2 * GRID[:20])
        assert pipeline.report["status"] == "failed"


def test_the_library_s_warnings_are_python_s():
    with pytest.warns(RuntimeWarning, match="'priority' is for a GPU") as warned:
        sl.run(COPY, {"read": GRID}, device="cpu", options={"pipeline.priority": "high"})
    assert warned[0].filename == __file__


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("take", [list, lambda pipeline: [pipeline.finish()]])
def test_a_warning_that_is_raised_loses_no_result(take):
    options = {"pipeline.priority": "high"}
    with sl.Pipeline(COPY, {"read": GRID}, device="cpu", options=options) as pipeline:
        with pytest.raises(RuntimeWarning, match="'priority' is for a GPU"):
            take(pipeline)
        np.testing.assert_array_equal(joined(take(pipeline)), GRID)


@pytest.mark.parametrize(("batch", "depth"), [(100, 1), (1000, 2), ("auto", "auto")])
def test_pushes_of_any_size_give_the_result_of_one_array(device, batch, depth):
    cuts = 2 * np.sort(np.random.default_rng(2).integers(0, len(BYTES) // 2, 12))
    options = {"pipeline.batch": batch, "pipeline.depth": depth}
    with sl.Pipeline(SPECTRA, device=device, options=options) as pipeline:
        pieces = []
        for chunk in np.split(BYTES.copy(), [0, *cuts]):
            pieces.append(pipeline.push({"read": chunk}))
            chunk[:] = 0
        pieces.append(pipeline.finish())
    assert_spectra(joined(pieces))
    assert pipeline.report["frames_in"] == len(BYTES) // 2


def test_a_failure_reaches_the_one_who_pushes(device):
    config = "[a]\ntype = read\n[b]\ntype = read\n[lookup]\nfrom = a, b\n[write]\n"
    table = np.array([[5, 6]], np.int32)
    with sl.Pipeline(config, device=device, options={"pipeline.depth": 2}) as pipeline:
        pieces = []
        with pytest.raises(sl.RunError, match=r"\[lookup\]"):
            for index in [1, 0, 9, *[0] * 1000]:
                pieces.append(pipeline.push({"a": np.array([[index]], np.int32), "b": table}))
        with pytest.raises(sl.RunError, match=r"\[lookup\]"):
            pipeline.push({"a": np.array([[0]], np.int32), "b": table})
        with pytest.raises(sl.RunError, match=r"\[lookup\]"):
            pipeline.finish()
        assert joined([*pieces, pipeline.pull()]).tolist() == [[6], [5]]


def test_two_pushed_nodes_in_any_order_and_two_sinks(device):
    config = (
        "[a]\ntype = read\n[b]\ntype = read\n[map]\nfrom = a, b\nexpr = x - y\n[write]\n"
        "[max]\nfrom = b\n[peak]\ntype = write\n"
    )
    a, b = GRID, GRID[::-1]
    with sl.Pipeline(config, device=device, options={"pipeline.batch": 4}) as pipeline:
        pieces = [pipeline.push({"a": a[:9], "b": b[:9]})]
        with pytest.raises(sl.ConfigError, match="equally many"):
            pipeline.push({"a": a[:2], "b": b[:3]})
        pieces += [pipeline.push({"b": b[9:], "a": a[9:]}), pipeline.finish()]
    assert_same(joined(pieces), a - b)
    assert_same(joined(pieces, "peak"), b.max(axis=0, keepdims=True))


def test_pull_waits_for_the_result_of_a_push(device):
    with sl.Pipeline(RUNNING_SUM, device=device) as pipeline:
        got = pipeline.push({"read": [1, 2]})["write"]
        assert_same(got if len(got) else pipeline.pull(timeout=60)["write"], np.array([1, 3]))
        assert len(pipeline.pull(timeout=0.01)["write"]) == 0


@pytest.mark.parametrize(
    "wrong", [{"read": BYTES[:4].view("i1")}, {"read": BYTES[:3]}, {"other": BYTES}, {}]
)
def test_a_push_that_differs_is_refused_and_changes_nothing(wrong):
    with sl.Pipeline(SPECTRA) as pipeline:
        pieces = [pipeline.push({"read": BYTES[:1000]})]
        with pytest.raises(sl.ConfigError):
            pipeline.push(wrong)
        pieces += [pipeline.push({"read": BYTES[1000:]}), pipeline.finish()]
    assert_spectra(joined(pieces))


def test_calls_out_of_order_are_refused():
    with sl.Pipeline(COPY) as pipeline:
        with pytest.raises(sl.ConfigError, match="has no input"):
            pipeline.pull()
        pipeline.push({"read": GRID})
        pipeline.finish()
        assert len(pipeline.finish()["write"]) == 0
        with pytest.raises(sl.ConfigError, match="finished"):
            pipeline.push({"read": GRID})
    with pytest.raises(sl.ConfigError, match="closed"):
        pipeline.pull()
    pipeline.stop()
    pipeline.close()


def test_iterating_gives_each_batch(device):
    options = {"pipeline.batch": 8}
    with sl.Pipeline(COPY, {"read": GRID}, device=device, options=options) as pipeline:
        pieces = list(pipeline)
    assert [len(piece["write"]) for piece in pieces] == [8, 8, 8, 6]
    assert_same(joined(pieces), GRID)


def test_another_thread_stops_an_endless_run(device):
    with sl.Pipeline(FOREVER + "[discard]", device=device) as pipeline:
        pipeline.pull()
        threading.Timer(0.05, pipeline.stop).start()  # which needs the GIL
        assert pipeline.finish() == {}
    assert pipeline.report["status"] == "stopped"


def test_a_close_from_another_thread_is_no_end_of_the_results(device):
    pipeline = sl.Pipeline(FOREVER + "[discard]", device=device)
    threading.Timer(0.05, pipeline.close).start()
    with pytest.raises(sl.ConfigError, match="closed"):
        pipeline.finish()


def test_a_dropped_pipeline_ends_and_lets_its_array_go():
    x = np.arange(1000)
    alive = weakref.ref(x)
    pipeline = sl.Pipeline(COPY, {"read": x}, options={"pipeline.batch": 1})
    pipeline.pull()
    del x
    assert alive() is not None
    del pipeline
    gc.collect()
    assert alive() is None


def test_threads_run_pipelines_at_once(device):
    def total(n):
        return sl.run(RUNNING_SUM, {"read": np.arange(n)}, device=device)["write"][-1]

    sizes = range(1000, 1016)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, sizes)) == [n * (n - 1) // 2 for n in sizes]


def test_a_plugin_belongs_to_the_run_that_loads_it(tmp_path, monkeypatch):
    config, x = "[read]\n[add]\n[write]", np.arange(5, dtype=np.int32)
    for amount in (1, 10):
        (tmp_path / str(amount)).mkdir()
        monkeypatch.chdir(tmp_path / str(amount))
        build_adder("mine.so", amount=amount)
        got = sl.run(config, {"read": x}, options={"pipeline.load": "./mine.so"})
        assert_same(got["write"], x + amount)
    with pytest.raises(sl.ConfigError, match="unknown stage 'add'"):
        sl.run(config, {"read": x})


def test_the_structs_are_those_of_the_header(tmp_path):
    structs = {
        "sl_error": _library.Failure,
        "sl_edge": _library.Edge,
        "sl_pipeline_params": _library.Params,
        "sl_array": _library.Array,
        "sl_result": _library.Result,
        "sl_report": _library.Report,
    }
    source = "#include <slipstream/slipstream.h>\n" + "".join(
        f"_Static_assert(offsetof({name}, {member}) == {getattr(struct, member).offset} && "
        f'sizeof(({name} *)0)->{member} == {getattr(struct, member).size}, "{name}.{member}");\n'
        for name, struct in structs.items()
        for member, _ in struct._fields_
    )
    command = ["cc", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
