"""Raw files and NPY."""

import io

import numpy as np
import pytest
from formats import COPY, assert_same, copy, csv_cells, load, noise

REAL_TYPES = {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind, widths in [("u", [8, 16, 32, 64]), ("i", [8, 16, 32, 64]), ("f", [32, 64])]
    for bits in widths
}
STORED = {name: noise((11, 3), dtype) for name, dtype in REAL_TYPES.items()} | {
    "cu8": noise((11, 3, 2), np.uint8),
    "cs8": noise((11, 3, 2), np.int8),
    "cs16": noise((11, 3, 2), np.int16),
    "cf32": noise((11, 3), np.complex64),
}


@pytest.mark.parametrize(
    ("named", "format", "warns"),
    [("cf32", "f32", False), ("i16", "cs16", False), ("i16", "cf32", True), ("cs8", "cu8", True)],
)
def test_a_name_belies_a_format_unless_their_parts_are_alike(host, named, format, warns):
    (host.folder / f"in.{named}").write_bytes(bytes(64))
    said = copy(host, f"in.{named}", "out.npy", f"read.format={format}").stderr
    assert (f"looks like {named}" in said) == warns


def test_every_type_goes_from_raw_to_raw_npy_and_csv(host):
    config = ""
    for name, array in STORED.items():
        array.tofile(host.folder / f"in.{name}")
        config += f"[{name}]\ntype = read\npath = in.{name}\nshape = 3\n"
        for format in (name, "npy", "csv"):
            config += f"[{name}_{format}]\ntype = write\nfrom = {name}\npath = {name}.{format}\n"
    host.run(config, "--batch", 4)
    for name, array in STORED.items():
        assert (host.folder / f"{name}.{name}").read_bytes() == array.tobytes()
        assert_same(np.load(host.folder / f"{name}.npy"), array)
        parts = array.view(array.real.dtype).reshape(11, -1)
        header, rows = csv_cells(host.folder / f"{name}.csv")
        suffixes = ["_re", "_im"] if name.startswith("c") else [""]
        assert header == ["frame"] + [f"value{i}{end}" for i in range(3) for end in suffixes]
        assert [row[0] for row in rows] == [str(frame) for frame in range(11)]
        assert_same(np.array([[parts.dtype.type(cell) for cell in row[1:]] for row in rows]), parts)


def test_a_last_short_batch_comes_out(slipstream):
    samples = noise(10_007, np.int16)
    samples.tofile(slipstream.folder / "in.i16")
    assert_same(load(slipstream, "in.i16", flags=["--batch", 4096]), samples)


def test_spare_bytes_are_named_in_a_warning(host):
    (host.folder / "in.cs16").write_bytes(bytes(4003))
    assert "3 spare bytes" in copy(host, "in.cs16", "out.npy").stderr
    assert np.load(host.folder / "out.npy").shape == (1000, 2)


def test_skip_shape_and_repeat_apply_to_a_raw_file(host):
    frames = noise((5, 2, 3), np.float32)
    (host.folder / "in.tim").write_bytes(b"a header" + b"!" + frames.tobytes())
    settings = ["read.format=f32", "read.skip=9", "read.shape=2x3", "read.repeat=3"]
    assert_same(load(host, "in.tim", *settings, flags=["--batch", 4]), np.tile(frames, (3, 1, 1)))


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("g001_433.92M_250k.cu8", 250e3),
        ("X_1090M_2000K_SECOND.CU8", 2e6),
        ("x_2.4GHz_1.024Msps.cu8", 1.024e6),
        ("take_1_2.cu8", None),
        ("x_10M_5km.cu8", None),
    ],
)
def test_the_name_of_a_raw_file_gives_its_rate(host, name, rate):
    (host.folder / name).write_bytes(bytes(8))
    config = "[read]\nformat = u8\nshape = 2x2\n[write]\npath = out.y4m\n"
    host.run(config, "-i", name)
    assert f" F{rate or 25:.0f}:1 ".encode() in (host.folder / "out.y4m").read_bytes()


@pytest.mark.parametrize(
    ("keys", "warns"), [("", False), ("shape = 4", True), ("shape = 4\nrate = 16k", False)]
)
def test_a_named_rate_of_samples_that_are_read_as_frames_is_doubted(host, keys, warns):
    (host.folder / "a_100M_64k.cu8").write_bytes(bytes(8))
    done = host.run(f"[read]\npath = a_100M_64k.cu8\n{keys}\n[discard]\n")
    assert ("is taken as frames of" in done.stderr) == warns


@pytest.mark.parametrize("name", ["CAPTURE.U8", "a b%s #1 é.u8", "[x]*.u8"])
def test_any_name_is_only_a_name(host, name):
    (host.folder / name).write_bytes(b"abc")
    copy(host, name, f"out {name}")
    assert (host.folder / f"out {name}").read_bytes() == b"abc"


def test_an_empty_input_gives_outputs_that_open(host):
    (host.folder / "in.f32").touch()
    done = host.run(COPY, "-i", "in.f32", "-o", "out.npy", "-o", "read=out.csv")
    assert "no frames" in done.stderr
    assert np.load(host.folder / "out.npy").shape == (0,)
    assert (host.folder / "out.csv").read_text() == "frame,value\n"


@pytest.mark.parametrize(
    ("array", "version"),
    [
        (noise((7, 3), ">i2"), (1, 0)),
        (noise((7, 3), ">f8"), (2, 0)),
        (noise((7, 3), ">c8"), (3, 0)),
        (noise((7, 3)) > 99, (1, 0)),
        (noise((2, 1, 2, 1, 2, 1, 2)), (1, 0)),
        (np.array(3.5), (1, 0)),
        (np.zeros((0, 4), np.int32), (1, 0)),
    ],
)
def test_npy_variants_read_right(host, array, version):
    with open(host.folder / "in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    dtype = np.uint8 if array.dtype == bool else array.dtype.newbyteorder("=")
    assert_same(load(host, "in.npy"), np.atleast_1d(array).astype(dtype))


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npy_claiming(shape, fortran=False):
    file = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": fortran, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def test_fortran_order_is_read_where_it_makes_no_difference(host):
    (host.folder / "in.npy").write_bytes(npy_claiming((1, 3), fortran=True) + b"abc")
    assert load(host, "in.npy").tolist() == [[97, 98, 99]]


UNREADABLE = {
    "float16": npy_bytes(np.zeros(3, np.float16)),
    "complex128": npy_bytes(np.zeros(3, np.complex128)),
    "strings": npy_bytes(np.array(["a"])),
    "datetime64": npy_bytes(np.zeros(3, "M8[s]")),
    "structured": npy_bytes(np.zeros(3, "i4,f4")),
    "Fortran order": npy_bytes(np.zeros((3, 4), order="F")),
    "too many axes": npy_bytes(np.zeros((1,) * 8)),
    "no elements": npy_bytes(np.zeros((3, 0))),
    "8 of the 9 frames": npy_bytes(np.zeros(9))[:-1],
    "cut short": npy_bytes(np.zeros(9))[:40],
    "64 GiB": npy_claiming((1, 2**31, 2**31)),
    "no valid 'shape'": npy_claiming((-1,)),
    "not an NPY file": b"This is only some text.",
    "is empty": b"",
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_npy_file_that_cannot_be_read_names_the_cause(host, cause):
    (host.folder / "in.npy").write_bytes(UNREADABLE[cause])
    assert cause in copy(host, "in.npy", "out.npy", status=1).stderr
    assert not (host.folder / "out.npy").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "out.npy"], "-i read=FILE"),
        (["-i", "in.f32"], "-o write=FILE"),
        (["-i", "in.f32", "-o", "out", "--set", "write.format=npz"], "did you mean 'npy'"),
        (["-i", "in.f32", "-o", "out.pdf"], "unknown format 'pdf'"),
        (["-i", "in.f32", "-o", "out"], "cf32 npy csv jsonl"),
        (["-i", "-", "-o", "out.npy"], "--set read.format="),
        (["-i", "in.jsonl", "-o", "out.npy"], "jsonl can only be written"),
        (["-i", "in.f32", "-o", "out.i16"], "the frames are f32"),
        (["-i", "in.npy", "-o", "out.npy", "--set", "read.shape=2"], "for raw formats"),
        (["-i", "in.f32", "-o", "out.npy", "--set", "read.rate=0"], "above 0"),
    ],
)
def test_wrong_usage_is_refused_with_a_hint(host, arguments, words):
    (host.folder / "in.f32").write_bytes(bytes(8))
    assert words in host.run(COPY, *arguments, status=2).stderr
    assert not list(host.folder.glob("out*"))
