"""SigMF, against the `sigmf` package."""

import json

import numpy as np
import pytest
from formats import assert_same, copy, load, noise, save

sigmf = pytest.importorskip("sigmf")


def record(host, data, datatype, captures=(), name="x", **more):
    fields = {"datatype": datatype, "version": "1.2.0", **more}
    meta = {
        "global": {f"core:{key}": value for key, value in fields.items()},
        "captures": [{f"core:{key}": value for key, value in c.items()} for c in captures],
        "annotations": [],
    }
    (host.folder / f"{name}.sigmf-meta").write_text(json.dumps(meta))
    (host.folder / more.get("dataset", f"{name}.sigmf-data")).write_bytes(data)


def opened(path):
    recording = sigmf.sigmffile.fromfile(str(path))
    recording.validate()
    return recording


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("type", "datatype", "part"),
    [
        ("cu8", "cu8", "u1"),
        ("cs8", "ci8", "i1"),
        ("cs16", "ci16_le", "i2"),
        ("cf32", "cf32_le", "f4"),
        ("u8", "ru8", "u1"),
        ("i32", "ri32_le", "i4"),
        ("f64", "rf64_le", "f8"),
    ],
)
def test_what_is_written_is_valid_and_reads_back(host, type, datatype, part, channels):
    stored = noise(60 * channels * (2 if type[0] == "c" else 1), part).tobytes()
    (host.folder / f"x_433.92M_250k.{type}").write_bytes(stored)
    copy(host, f"x_433.92M_250k.{type}", "y.sigmf-meta", f"read.shape={channels}")
    copy(host, "y.sigmf-data", "z.sigmf-data")
    for name in "yz":
        recording = opened(host.folder / f"{name}.sigmf-meta")
        assert recording.get_global_field("core:datatype") == datatype
        assert recording.get_global_field("core:sample_rate") == 250e3
        assert recording.get_global_field("core:num_channels") == channels
        assert recording.get_captures()[0]["core:frequency"] == 433.92e6
        assert recording.sample_count == 60
        assert (host.folder / f"{name}.sigmf-data").read_bytes() == stored


def test_the_package_reads_our_samples_with_no_rate(host):
    samples = noise(100, np.complex64)
    save(host, samples, "X.SIGMF-META")
    assert_same(load(host, "X.SIGMF-DATA"), samples)
    save(host, samples, "x.sigmf-meta")
    np.testing.assert_array_equal(opened(host.folder / "x.sigmf-meta").read_samples(), samples)


def test_the_official_example_reads_right(host, data):
    logo = data / "formats/sigmf/sigmf_logo.sigmf-meta"
    samples = load(host, logo, "read.start=1")
    assert (samples.shape, samples.dtype) == ((240_000, 2), np.int16)
    np.testing.assert_array_equal(samples / 32768, opened(logo).read_samples()[48_000:])


@pytest.mark.parametrize(("datatype", "dtype"), [("ri16", "i2"), ("cf32", "c8"), ("rf64", "f8")])
@pytest.mark.parametrize("batch", ["1", "7", "auto"])
def test_headers_byte_order_and_channels_give_the_right_samples(host, datatype, dtype, batch):
    samples = noise((30, 3), dtype)
    a, b, c = (part.astype(f">{dtype}").tobytes() for part in np.split(samples, [10, 21]))
    captures = [
        {"sample_start": 500, "header_bytes": 5},
        {"sample_start": 510},
        {"sample_start": 521, "header_bytes": 3},
    ]
    more = {"num_channels": 3, "offset": 500, "trailing_bytes": 99, "dataset": "raw.bin"}
    record(host, b"12345" + a + b + b"123" + c + bytes(99), f"{datatype}_be", captures, **more)
    assert_same(load(host, "x.sigmf-meta", flags=["--batch", batch]), samples)


def test_oddities_give_warnings(host):
    tunings = [{"sample_start": 0, "frequency": 1e6}, {"sample_start": 2, "frequency": 2e6}]
    record(host, bytes(19), "ci16_le", [*tunings, {"sample_start": 9, "header_bytes": 4}])
    done = copy(host, "x.sigmf-meta", "y.sigmf-meta")
    for words in ("retuned from 1000000 to 2000000 Hz", "3 spare bytes", "cut short"):
        assert words in done.stderr
    recording = opened(host.folder / "y.sigmf-meta")
    assert (recording.sample_count, recording.get_captures()) == (4, [{"core:sample_start": 0}])


def test_many_recordings_each_get_both_files(host):
    for name in "ab":
        record(host, name.encode() * 4, "cu8", name=name)
    (host.folder / "out").mkdir()
    copy(host, "*.sigmf-meta", "out/{name}")
    for name in "ab":
        assert opened(host.folder / f"out/{name}.sigmf-meta").sample_count == 2
        assert (host.folder / f"out/{name}.sigmf-data").read_bytes() == name.encode() * 4


@pytest.mark.parametrize(
    ("datatype", "more", "words"),
    [
        ("cf64_le", {}, "datatype 'cf64_le'"),
        ("ri16", {}, "datatype 'ri16'"),
        (None, {}, "'core:datatype' must be"),
        ("cu8", {"sample_rate": "fast"}, "'core:sample_rate' must be a number"),
        ("cu8", {"num_channels": 0}, "1 or more"),
        ("cu8", {"num_channels": 2**50}, "the limit is 64 GiB"),
        ("cu8", {"trailing_bytes": -1}, "a whole number"),
        ("cu8", {"metadata_only": True}, "metadata only"),
        ("cu8", {"dataset": "./x.bin"}, "in the same folder"),
        ("cu8", {"captures": [{"sample_start": 2}, {"sample_start": 1}]}, "in the order"),
    ],
)
def test_a_description_that_cannot_be_used_names_the_cause(host, datatype, more, words):
    record(host, bytes(16), datatype, **more)
    assert words in copy(host, "x.sigmf-meta", "y.npy", status=1).stderr


def test_a_missing_or_broken_half_is_named(host):
    record(host, b"", "cu8")
    (host.folder / "x.sigmf-data").unlink()
    assert "x.sigmf-data: No such" in copy(host, "x.sigmf-meta", "y.npy", status=1).stderr
    (host.folder / "x.sigmf-meta").write_text('{"global":\n,}')
    assert "line 2" in copy(host, "x.sigmf-meta", "y.npy", status=1).stderr


def test_neither_half_may_be_overwritten_by_its_own_run(host):
    record(host, b"1234", "cu8")
    copy(host, "x.sigmf-meta", "x.sigmf-data", "write.format=u8", status=2)
    copy(host, "x.sigmf-data", "x.sigmf-meta", "read.format=u8", status=2)
    copy(host, "x.sigmf-meta", "x.sigmf-data", "read.format=u8", status=2)
    assert (host.folder / "x.sigmf-data").read_bytes() == b"1234"
    assert opened(host.folder / "x.sigmf-meta").sample_count == 2


def test_what_sigmf_cannot_hold_is_refused(host):
    assert "no type for i64" in save(host, np.arange(3), "y.sigmf-meta", status=2).stderr
    assert "[channels]" in save(host, noise((1, 2, 2)), "y.sigmf-meta", status=2).stderr
    assert "pipe" in save(host, noise(3), "-", "write.format=sigmf-data", status=2).stderr
    assert "tar archive" in save(host, noise(3), "y.sigmf", status=2).stderr
