"""A glob and {name}: each file is a stream, and gives what a run on it alone gives."""

import fcntl
import gzip
import os
import resource
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from background import deliver, running, wait_until
from conftest import ROOT, SCHEDULES, Slipstream
from formats import COPY, limiting, noise, y4m_bytes
from numpy.lib.stride_tricks import sliding_window_view

GZIP = ROOT / "configs" / "gzip.ini"
WIDTH = 4


def make(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(contents)
    (folder / "out").mkdir(exist_ok=True)


def outputs(folder):
    return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}


def samples(random, size):
    return random.normal(100, 3, size).astype(np.uint8).tobytes()


# The first few let files share a batch; the others have carries, state or positions.
GRAPHS = {
    "copy": "",
    "gzip": "[gzip]\nchunk = 250",
    "histogram": "[histogram]\nover = all",
    "histograms on the host": "[histogram]\nover = 7\non = cpu",
    "histograms, gzip, count": "[histogram]\nover = 70\n[gzip]\nchunk = 3000\n[count]",
    "lists": "[compact]\nabove = 103",
    "convert, histograms": "[convert]\nto = i16\n[histogram]\nover = 9\nrange = 0, 256",
    "diff": "[diff]",
    "window, sum": "[window]\nshape = rect\nsize = 9\noverlap = 4\n[sum]\nover = 3",
    "scan, gzip": "[scan]\nalong = time\n[gzip]\nchunk = 999",
    "positions": "[max]\nover = frame\n[compact]\nabove = 104",
    "join": "[diff]\n[compact]\nfrom = read, diff",
}


@pytest.mark.parametrize("graph", GRAPHS)
def test_each_file_gives_what_it_would_alone(slipstream, graph):
    random = np.random.default_rng(list(GRAPHS).index(graph))
    lengths = [0, 1, 64, 65, 0, 0, 500, 3, 128, 20, 21, 0]
    random.shuffle(lengths)
    files = {f"in/{n}.u8": samples(random, WIDTH * size) for n, size in enumerate(lengths)}
    make(slipstream.folder, files)
    config = f"[read]\nshape = {WIDTH}\n{GRAPHS[graph]}\n[write]"
    for name in files:
        Slipstream(slipstream.folder, "cpu").run(config, "-i", name, "-o", f"out/{name[3:]}.npy")
    expected = outputs(slipstream.folder)

    batches = ["auto", 1, 7, 64, 200, 1000]
    random.shuffle(batches)
    for seed, (schedule, batch) in enumerate(zip(SCHEDULES, batches, strict=True)):
        for path in (slipstream.folder / "out").iterdir():
            path.write_bytes(b"stale" * 9999)
        flags = ["--schedule", schedule, "--batch", batch, "--depth", random.integers(1, 6)]
        flags += ["--seed", seed] if slipstream.device == "sim" else []
        slipstream.run(config, "-i", "in/*", "-o", "out/{name}.npy", *flags)
        assert outputs(slipstream.folder) == expected, flags


def test_spectra_start_again_with_each_file(slipstream):
    random = np.random.default_rng(2)
    files = {f"in/{n}.u8": samples(random, size) for n, size in enumerate([1000, 64, 5000, 333])}
    make(slipstream.folder, files)
    config = (
        "[read]\n[convert]\n[window]\nsize = 64\noverlap = 50%\n[fft]\n[power]\n[mean]\n[write]"
    )
    slipstream.run(config, "-i", "in/*", "-o", "out/{name}.npy", "--batch", 300)
    for name, contents in files.items():
        cuts = sliding_window_view(np.frombuffer(contents, np.uint8), 64)[::32]
        expected = (abs(np.fft.rfft(cuts * np.hanning(65)[:-1])) ** 2).mean(axis=0)
        (found,) = np.load(slipstream.folder / "out" / f"{name[3:]}.npy")
        np.testing.assert_allclose(found, expected, atol=1e-6 * expected.max(), rtol=0)


def test_small_files_share_batches(slipstream):
    random = np.random.default_rng(0)
    files = {f"in/{n}": samples(random, random.integers(3000)) for n in range(200)}
    make(slipstream.folder, files)
    config = """
        [read]
        format = u8
        [gzip]
        [write]
        path = out/{name}.gz
        [histogram]
        from = read
        over = all
        [counts]
        type = write
        path = out/{name}.i64
    """
    done = slipstream.run(config, "-i", "in/*", "--batch", "100k", "--report", "report.json")
    assert "wrote     200 streams, out/0.gz to out/199.gz" in done.stderr
    found = outputs(slipstream.folder)
    for name, contents in files.items():
        assert gzip.decompress(found[f"{name[3:]}.gz"]) == contents
        counts = np.bincount(np.frombuffer(contents, np.uint8), minlength=256)
        assert found[f"{name[3:]}.i64"] == (counts.tobytes() if contents else b"")
    assert slipstream.report()["bytes_in"] == sum(map(len, files.values()))
    assert slipstream.report()["batches"] <= 4
    slipstream.call("verify", "job.ini", "-i", "in/*", "--device", slipstream.device)


def test_files_that_several_threads_read(slipstream):
    random = np.random.default_rng(1)
    files = {f"in/{n}": samples(random, size) for n, size in enumerate([1_500_000, 9, 0] * 2)}
    make(slipstream.folder, files | {"in/9": samples(random, 4_500_000)})
    slipstream.run(GZIP, "-i", "in/*", "-o", "out/{name}.gz", "--batch", "4Mi", "--threads", 4)
    for path in (slipstream.folder / "in").iterdir():
        assert gzip.decompress(outputs(slipstream.folder)[f"{path.name}.gz"]) == path.read_bytes()


def test_every_recording_is_restored(slipstream, data):
    make(slipstream.folder, {})
    for pattern in ("*", "*/*", "*/*/*"):
        slipstream.run(GZIP, "-i", data / pattern, "-o", "out/{name}.gz")
    for path in filter(os.path.isfile, data.rglob("*")):
        packed = slipstream.folder / "out" / f"{path.name}.gz"
        assert gzip.decompress(packed.read_bytes()) == path.read_bytes()
        assert subprocess.check_output(["gunzip", "-c", packed]) == path.read_bytes()


@pytest.mark.parametrize("batch", [1, 5, 1000])
def test_files_that_cannot_seek(slipstream, batch):
    files = {"a": b"12345", "b": b"", "c": b"1234567890", "d": b"1"}
    make(slipstream.folder, {f"{name}.u8.gz": gzip.compress(x) for name, x in files.items()})
    config = "[read]\n[scan]\nalong = time\ninclusive = yes\n[write]"
    done = slipstream.run(config, "-i", "*.gz", "-o", "out/{name}.u64", "--batch", batch)
    sums = {f"{n}.u8.gz.u64": np.cumsum(list(x), dtype="u8").tobytes() for n, x in files.items()}
    assert outputs(slipstream.folder) == sums
    assert "the input is empty" in done.stderr
    assert "b.u8.gz; such files in all: 1" in done.stderr


def test_pictures_are_streams_and_not_a_sequence(host):
    pictures = noise((3, 5, 6), "u1")
    np.save(host.folder / "all.npy", pictures)
    make(host.folder, {})
    host.run(COPY, "-i", "all.npy", "-o", "p%d.png")
    host.run(COPY, "-i", "p*.png", "-o", "out/{name}-%d.png")
    host.run(COPY, "-i", "out/*.png", "-o", "{name}.u8")
    for n, picture in enumerate(pictures):
        assert (host.folder / f"p{n}.png-0.png.u8").read_bytes() == picture.tobytes()


def test_an_endless_source_starts_again_with_each_file(slipstream):
    make(slipstream.folder, {"in/a.u8": b"abcde", "in/b.u8": b"fgh", "mask.u8": b"\1\0"})
    config = """
        [read]
        [mask]
        type = read
        path = mask.u8
        repeat = forever
        [compact]
        from = read, mask
        [write]
    """
    slipstream.run(config, "-i", "in/*", "-o", "out/{name}", "--batch", 3)
    assert outputs(slipstream.folder) == {"a.u8": b"ace", "b.u8": b"fh"}
    flags = ["-i", "in/*", "-o", "out/{name}", "--set", "mask.repeat=1"]
    assert "[mask] must repeat forever" in slipstream.run(config, *flags, status=2).stderr


def test_names_stay_text(host):
    names = ["-", "a b", "%d", "{name}", "é*", "#"]
    make(host.folder, {f"in/{name}": name.encode() for name in names} | {"in/folder/x": b""})
    host.run(GZIP, "-i", "in/*", "-o", "{name}")
    for name in names:
        assert gzip.decompress((host.folder / name).read_bytes()) == name.encode()
    host.run(GZIP, "-i", "in/a b", "-o", "out/{name}.{name}.gz", "--set", "read.repeat=2")
    assert gzip.decompress(outputs(host.folder)["a b.a b.gz"]) == b"a ba b"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-i */x.u8 -o out/{name}", 2, "a/x.u8 and b/x.u8 would both be written to 'out/x.u8'"),
        ("-i a/*.u8 -o a/{name}", 2, "reads the same file"),
        ("-i a/*.u8 -o linked/{name}", 2, "writes the same file"),
        ("-i a/* -o out/{name}.npy", 2, "a/z.f32 holds f32 scalar, but a/x.u8 holds u8 scalar"),
        ("-i a/*.u8 -o out/{name} -o read=one.u8", 2, "'one.u8' needs {name}"),
        ("-i a/*.u8 -o out/{name} --set read.repeat=2", 2, "'repeat' is for one stream"),
        ("-i a/*.u8 -o out/{name} --set read.preload=host", 2, "'preload' is for one stream"),
        ("-i - -o out/{name} --set read.format=u8", 2, "no source reads files by name"),
        ("-i b/* -o out/{name}", 2, "b/pipe.u8 is a pipe"),
        ("-i c/* -o out/{name}", 1, "no file matches c/*"),
        ("-i a/*.u8 -o out/all.u8", 1, "put {name} in the output path"),
        ("-i a/*.u8 -o missing/{name}", 1, "cannot write missing/x.u8"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(host, arguments, status, message):
    files = dict.fromkeys(["a/x.u8", "a/y.u8", "a/z.f32", "b/x.u8", "linked/x.u8"], b"data")
    make(host.folder, files)
    (host.folder / "linked/y.u8").symlink_to("x.u8")
    os.mkfifo(host.folder / "b/pipe.u8")
    assert message in host.run(COPY, *arguments.split(), status=status).stderr
    assert outputs(host.folder) == {}
    assert all((host.folder / name).read_bytes() == b"data" for name in files)


def test_rates_that_differ_are_not_passed_off_as_one(host):
    make(host.folder, {"a_1M_8k.f32": bytes(40), "b_1M_9k.f32": bytes(40)})
    done = host.run(COPY, "-i", "*.f32", "-o", "out/{name}.wav", status=2)
    assert "differ in rate" in done.stderr
    assert "needs a rate" in done.stderr


@pytest.mark.parametrize("plain", ["a", "z"])
def test_each_property_that_differs_gives_one_warning_in_any_order(host, plain):
    make(host.folder, dict.fromkeys([f"{plain}.cu8", "b_1M_8k.cu8", "c_2M_8k.cu8"], bytes(4)))
    flags = ["-i", "*.cu8", "-o", "out/{name}.sigmf-meta"]
    warnings = host.run(COPY, *flags).stderr
    assert warnings.count("differ in rate") == warnings.count("differ in center") == 1
    assert "differ in center" not in host.run(COPY, *flags, "--set", "read.center=1M").stderr


def test_videos_keep_the_tags_that_they_share(host):
    luma = noise((1, 2, 2))
    tags = {"a": "A1:1 It", "b": "A4:3 It XCOLORRANGE=FULL", "c": "It A1:1"}
    make(host.folder, {f"{k}.y4m": y4m_bytes(luma, tags=f"F5:1 {tags[k]} Cmono") for k in tags})
    warnings = host.run(COPY, "-i", "*.y4m", "-o", "out/{name}").stderr
    assert warnings.count("differ in aspect") == warnings.count("differ in range") == 1
    assert warnings.count("differ in") == 2
    assert set(outputs(host.folder).values()) == {y4m_bytes(luma, tags="F5:1 It Cmono")}


def test_a_damaged_file_ends_the_run_and_keeps_those_before_it(host):
    packed = gzip.compress(b"data")
    make(host.folder, {"1.u8.gz": packed, "2.u8.gz": packed[:-1], "3.u8.gz": packed})
    assert "2.u8.gz is damaged" in host.run(GZIP, "-i", "*.gz", "-o", "out/{name}", status=1).stderr
    found = {name: gzip.decompress(packed) for name, packed in outputs(host.folder).items()}
    assert found == {"1.u8.gz": b"data", "2.u8.gz": b"data"}


def test_an_output_that_cannot_be_written_ends_the_run(host):
    make(host.folder, {"in/1": b"a", "in/2": b"b", "in/3": b"c", "out/2/x": b""})
    assert "cannot write out/2" in host.run(GZIP, "-i", "in/*", "-o", "out/{name}", status=1).stderr
    assert gzip.decompress((host.folder / "out/1").read_bytes()) == b"a"
    assert not (host.folder / "out/3").exists()


def test_bad_data_is_named_with_its_file(slipstream):
    make(slipstream.folder, {"in/a.u8": bytes([0, 1, 1, 0]), "in/b.u8": bytes([1, 0, 0, 2])})
    config = "[read]\nshape = 2\n[lookup]\nfrom = read, read\n[write]"
    done = slipstream.run(config, "-i", "in/*", "-o", "out/{name}", status=1)
    assert "frame 1 of in/b.u8" in done.stderr
    assert outputs(slipstream.folder) == {"a.u8": bytes([0, 1, 0, 1])}


@contextmanager
def held_back(host, batch):
    """A run over 200 files that cannot get past the tenth, which it copies to a full pipe. Gives
    the process, once it has begun, and a function that lets it go on."""
    make(host.folder, {f"in/{n}.u8": bytes([n]) * 10 for n in range(200)})
    (host.folder / "copies").mkdir()
    os.mkfifo(host.folder / "copies/9.u8")
    config = "[read]\n[spin]\ntime = 5ms\n[gzip]\n[write]\npath = out/{name}.gz\n"
    flags = ["-i", "in/*", "-o", "read=copies/{name}", "--batch", batch, "--depth", "2"]
    with open(host.folder / "copies/9.u8", "r+b", buffering=0) as pipe:
        size = pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        with running(host, config, *flags) as process:
            wait_until((host.folder / "out/1.u8.gz").exists)
            yield process, lambda: pipe.read(size)


@pytest.mark.parametrize("batch", ["4", "25"])
def test_a_stop_leaves_sound_outputs_and_none_for_files_not_begun(host, batch):
    with held_back(host, batch) as (process, go_on):
        deliver(process, signal.SIGINT)
        go_on()
        assert process.wait(60) == 130
    found = outputs(host.folder)
    *whole, last = (gzip.decompress(found[f"{n}.u8.gz"]) for n in range(len(found)))
    assert whole == [bytes([n]) * 10 for n in range(len(whole))]
    assert len(whole) < 199
    assert set(last) == {len(whole)}


def test_a_file_that_shrinks_before_its_turn_gets_no_output(host):
    with held_back(host, "25") as (process, go_on):
        (host.folder / "in/101.u8").write_bytes(b"less")
        go_on()
        assert b"in/101.u8 changed while it was being read" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
    found = outputs(host.folder)
    assert gzip.decompress(found["100.u8.gz"]) == bytes([100]) * 10
    assert "101.u8.gz" not in found


def test_descriptors_do_not_grow_with_the_files(host):
    make(host.folder, {f"in/{n}": b"%d" % n for n in range(2000)})
    host.run(
        GZIP,
        "-i",
        "in/*",
        "-o",
        "out/{name}",
        "--threads",
        2,
        preexec_fn=limiting(resource.RLIMIT_NOFILE, 16),
    )
    found = {name: gzip.decompress(packed) for name, packed in outputs(host.folder).items()}
    assert found == {str(n): b"%d" % n for n in range(2000)}
