"""Awkward sizes through real stages, and the launch shapes that `check` shows."""

import json

import numpy as np
import pytest

CONFIG = """
    [read]
    [equalize]
    [diff]
    [sum]
    over = frame
    [histogram]
    from = read
    [scan]
    from = read
    [compact]
    from = read
    above = 250
    [convert]
    from = read
    [map]
    expr = x * 2 + i % 7
"""
PORTS = ["equalize", "diff", "sum", "histogram", "scan", "compact", "map"]

# Of 0, 1, ... 250, 0, 1, ..., so that no part of the row repeats at a power of two.
LONG_ROW = """
    [generate]
    signal = ramp
    range = 0, 251
    to = u8
    shape = {}
    frames = 1
    [histogram]
    [map]
    from = generate
    expr = i + 1 == {} ? 255 : x
    [sum]
    over = frame
    [convert]
    from = generate
    offset = 1
    to = u8
    [total]
    type = sum
    over = frame
"""


def equalized(picture):
    below = np.cumsum(np.bincount(picture.ravel(), minlength=256))
    least = below[picture.min()]
    if least == picture.size:
        return picture
    scale = np.float32(255) / np.float32(picture.size - least)
    return np.rint((below[picture] - least).astype(np.float32) * scale).astype(np.uint8)


@pytest.mark.parametrize("fuse", ["yes", "no"])
@pytest.mark.parametrize(
    "shape", [(2, 1, 1), (2, 217, 317), (3, 1, 65537), (2, 131, 257), (2, 65537, 3)], ids=str
)
def test_awkward_pictures(slipstream, shape, fuse):
    x = np.random.default_rng(1).integers(0, 256, shape, dtype=np.uint8)
    got = slipstream.compute(CONFIG, {"read": x}, PORTS, f"--set=pipeline.fuse={fuse}")
    even, moved, sums, counts, scan, hits, mapped = got
    flat = x.reshape(len(x), -1).astype(np.int64)
    assert np.array_equal(even, [equalized(picture) for picture in x])
    assert np.array_equal(moved, abs(np.diff(even.astype(int), axis=0, prepend=even[:1])))
    assert np.array_equal(sums, moved.sum(axis=(1, 2)))
    assert np.array_equal(counts, [np.bincount(row, minlength=256) for row in flat])
    assert np.array_equal(scan.reshape(flat.shape), np.cumsum(flat, axis=1) - flat)
    assert np.array_equal([hits["frame"], hits["y"], hits["x"]], np.nonzero(x > 250))
    assert np.array_equal(mapped.reshape(flat.shape), 2 * flat + np.arange(flat.shape[1]) % 7)


def test_more_frames_in_a_batch_than_a_grid_has_rows(slipstream):
    x = np.random.default_rng(2).integers(0, 256, (65537, 2, 3), dtype=np.uint8)
    config = "[read]\n[equalize]\n[sum]\nfrom = read\nover = frame\n[scan]\nfrom = read\n"
    config += "[convert]\nfrom = read\n[fft]\n"
    ports = ["equalize", "sum", "scan", "fft"]
    even, sums, scan, spectra = slipstream.compute(config, {"read": x}, ports, "--batch", len(x))
    flat = x.reshape(len(x), -1).astype(np.int64)
    assert np.array_equal(even[-9:], [equalized(picture) for picture in x[-9:]])
    assert np.array_equal(sums, flat.sum(axis=1))
    assert np.array_equal(scan.reshape(flat.shape), np.cumsum(flat, axis=1) - flat)
    assert abs(spectra - np.fft.rfft(x)).max() <= 1e-5 * 3 * 255


@pytest.mark.parametrize("fuse", ["yes", "no"])
def test_one_long_row(slipstream, fuse):
    """It has 2^31 + 1 elements on a GPU. The CPU would take minutes over that, so gets fewer."""
    size = 2**31 + 1 if slipstream.device.startswith("cuda") else 2**17 + 1
    config, ports = LONG_ROW.format(size, size), ["histogram", "sum", "total"]
    counts, marked, total = slipstream.compute(config, {}, ports, f"--set=pipeline.fuse={fuse}")
    want = np.array([(size - value + 250) // 251 for value in range(251)] + [0] * 5)
    assert np.array_equal(counts, [want])
    assert marked[0] == want @ np.arange(256) - (size - 1) % 251 + 255
    assert total[0] == want @ np.arange(256) + size


def test_check_shows_the_launch_shapes_on_a_gpu(slipstream):
    config = (
        "[generate]\nshape = 217x317\nframes = 1\n[db]\n[map]\nexpr = -x\n[write]\npath = o.npy"
    )
    command = "check", slipstream.config(config), "--device", slipstream.device, "--launches"
    command += ("--set=pipeline.fuse=no",)
    if not slipstream.device.startswith("cuda"):
        assert "needs a GPU" in slipstream.call(*command, status=2).stderr
        return
    plan = json.loads(slipstream.call(*command, "--json").stdout)
    assert [plan["ops"][one["op"]]["name"] for one in plan["launches"]] == ["generate", "db", "map"]
    for one in plan["launches"]:
        assert one["threads"] % 32 == 0
        assert 0 < one["blocks"] * one["threads"] < 217 * 317 + 1024
        assert one["blocks_per_multiprocessor"] > 0
    assert b"blocks a multiprocessor" in slipstream.call(*command).stdout
    assert not (slipstream.folder / "o.npy").exists()
    loop = slipstream.root / "samples/lessons/loops.ini"
    shown = slipstream.call("check", loop, "--device", slipstream.device, "--launches", "--json")
    assert len(json.loads(shown.stdout)["launches"]) >= 3
