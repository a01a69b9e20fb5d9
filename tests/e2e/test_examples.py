"""The pipelines in configs/ on real recordings, every stage's example, and the CUDA sample."""

import json
import shutil
import subprocess

import cv2
import matplotlib
import numpy as np
import pytest
import scipy.signal
from conftest import ROOT, SCHEDULES
from formats import needs_ffmpeg
from PIL import Image
from ready import RECORDING, read_csv, read_samples

CONFIGS = ROOT / "configs"
HEIGHT, WIDTH = 432, 768


def read_y4m(path):
    """The header's fields, and the luma and chroma of each frame of a 4:2:0 clip."""
    with path.open("rb") as file:
        header = file.readline()
    frames = np.memmap(path, np.uint8, "r", len(header)).reshape(-1, 6 + HEIGHT * WIDTH * 3 // 2)
    assert (frames[:, :6] == list(b"FRAME\n")).all()
    luma = frames[:, 6 : 6 + HEIGHT * WIDTH].reshape(-1, HEIGHT, WIDTH)
    return header.decode().split(), luma, frames[:, 6 + HEIGHT * WIDTH :]


@pytest.fixture
def short_clip(data, tmp_path):
    """The clip's first 40 frames, as Y4M."""
    if not shutil.which("ffmpeg"):
        ready = data / "video/car-detection-40.y4m"
        if not ready.exists():
            pytest.skip(f"needs ffmpeg, or {ready}")
        return ready
    clip = tmp_path / "clip.y4m"
    decode = ["ffmpeg", "-nostdin", "-v", "error", "-i", data / "video/car-detection.mp4"]
    subprocess.run([*decode, "-frames:v", "40", clip], check=True)
    return clip


def test_overlap_lists_the_strong_bins(slipstream, data):
    slipstream.run(CONFIGS / "overlap.ini", "-i", data / RECORDING, "-o", "power=power.npy")
    power = np.load(slipstream.folder / "power.npy")
    strong = read_csv(slipstream.folder / "strong.csv")
    assert power.shape == (348, 1024)
    assert len(strong) == 256
    assert tuple(strong[0]) == (9, 987, pytest.approx(2672.71, abs=0.01))

    segments = read_samples(data / RECORDING)[: 348 * 1024].reshape(348, 1024)
    expected = abs(np.fft.fft(segments * scipy.signal.get_window("hann", 1024))) ** 2
    np.testing.assert_allclose(power, expected, rtol=0, atol=1e-5 * expected.max())
    np.testing.assert_array_equal((strong["frame"], strong["index"]), np.nonzero(expected > 2000))
    np.testing.assert_array_equal(strong["value"].astype(np.float32), power[power > 2000])


def test_spectrum_draws_the_waterfall(slipstream, data):
    taps = ["-o", "db=db.npy", "-o", "mean=mean.npy"]
    slipstream.run(CONFIGS / "spectrum.ini", "-i", data / RECORDING, *taps)
    db = np.load(slipstream.folder / "db.npy")
    strong = read_csv(slipstream.folder / "strong.csv")
    with Image.open(slipstream.folder / "waterfall.png") as picture:
        assert picture.size == (1024, 44)
        pixels = np.asarray(picture).astype(int)
    assert db.shape == (44, 1024)
    assert db.max() == pytest.approx(-49.552, abs=0.001)
    assert np.unravel_index(db.argmax(), db.shape) == (7, 478)
    assert len(strong) == 26
    assert tuple(strong[0]) == (5, 477, pytest.approx(-53.067, abs=0.001))

    _, _, density = scipy.signal.spectrogram(
        read_samples(data / RECORDING), 2e6, "hann", 1024, 512, detrend=False, return_onesided=False
    )
    rows = np.fft.fftshift(density.T, axes=1)
    mean = np.array([rows[first : first + 16].mean(axis=0) for first in range(0, len(rows), 16)])
    np.testing.assert_allclose(
        np.load(slipstream.folder / "mean.npy"), mean, rtol=0, atol=1e-5 * mean.max()
    )
    level = 10 * np.log10(mean)
    np.testing.assert_array_equal((strong["frame"], strong["index"]), np.nonzero(level > -55))
    colors = matplotlib.colormaps["viridis"]((level + 100) / 50, bytes=True)[..., :3]
    assert abs(pixels - colors).max() <= 4  # one step along the map


def histograms_of(slipstream, path):
    slipstream.run(CONFIGS / "histograms.ini", "-i", path)
    counts = np.load(slipstream.folder / "histograms.npy")
    values = np.fromfile(path, np.uint8)
    chunks = np.split(values, range(512 * 1024, len(values), 512 * 1024))
    np.testing.assert_array_equal(counts, [np.bincount(chunk, minlength=256) for chunk in chunks])
    return counts


def test_histograms_count_the_bytes_of_a_video(slipstream, data):
    counts = histograms_of(slipstream, data / "video/car-detection.mp4")
    assert (counts.shape, counts.sum()) == ((6, 256), 2_811_553)
    assert (counts[0, 0], counts[-1].sum()) == (60_409, 190_113)


def test_histograms_count_the_bytes_of_a_text(slipstream, data):
    counts = histograms_of(slipstream, data / "bytes/alice29.txt")
    assert (counts.shape, counts.sum()) == ((1, 256), 152_089)
    assert (counts[0, 32], np.count_nonzero(counts)) == (28_900, 74)


@needs_ffmpeg
@pytest.mark.large
def test_motion_on_the_whole_clip(slipstream, data):
    slipstream.run(CONFIGS / "motion.ini", "-i", data / "video/car-detection.mp4")
    header, luma, _ = read_y4m(slipstream.folder / "equalized.y4m")
    moved = np.load(slipstream.folder / "moved.npy")
    activity = read_csv(slipstream.folder / "activity.csv")["value"]
    assert {"W768", "H432", "F25:2"} <= set(header)
    assert any(field.startswith("C420") for field in header)
    assert (len(luma), luma.sum(dtype=np.int64)) == (377, 16_437_605_912)
    assert (len(moved), tuple(moved[0])) == (2_071_723, (4, 301, 131, 28))
    assert (len(activity), activity.max(), activity.argmax()) == (377, 41_287, 208)
    (slipstream.folder / "equalized.y4m").unlink()  # 188 MB


def test_motion_equals_opencv(slipstream, short_clip):
    slipstream.run(CONFIGS / "motion.ini", "-i", short_clip)
    _, luma, chroma = read_y4m(short_clip)
    _, equalized, kept = read_y4m(slipstream.folder / "equalized.y4m")
    moved = np.load(slipstream.folder / "moved.npy")
    activity = read_csv(slipstream.folder / "activity.csv")
    assert (len(equalized), tuple(moved[0])) == (40, (4, 301, 131, 28))

    change = np.array([cv2.absdiff(now, luma[max(n - 1, 0)]) for n, now in enumerate(luma)])
    assert np.array_equal(equalized, [cv2.equalizeHist(picture) for picture in luma])
    assert np.array_equal(kept, chroma)
    assert np.array_equal((moved["frame"], moved["y"], moved["x"]), np.nonzero(change > 25))
    assert np.array_equal(moved["value"], change[change > 25])
    assert np.array_equal(activity["value"], (change > 25).sum(axis=(1, 2)))


def pack_flags(folder, values, counts):
    np.save(folder / "rows.npy", values)
    np.save(folder / "counts.npy", counts)
    return ["-i", "values=rows.npy", "-i", "counts=counts.npy", "-o", "packed.csv"]


def test_pack_joins_the_rows(slipstream):
    values, counts = np.arange(24).reshape(2, 3, 4), [[2, 0, 4], [1, 3, 0]]
    slipstream.run(CONFIGS / "pack.ini", *pack_flags(slipstream.folder, values, counts))
    packed = read_csv(slipstream.folder / "packed.csv")
    assert packed["frame"].tolist() == [0] * 6 + [1] * 4
    assert packed["value"].tolist() == [0, 1, 8, 9, 10, 11, 12, 16, 17, 18]


def assert_schedules_agree(slipstream, config, outputs, *flags):
    first = None
    for schedule in SCHEDULES:
        slipstream.run(CONFIGS / config, "--schedule", schedule, *flags)
        files = [(slipstream.folder / name).read_bytes() for name in outputs]
        first = first or files
        differing = [name for name, a, b in zip(outputs, files, first, strict=True) if a != b]
        assert not differing, schedule


@pytest.mark.parametrize(
    ("config", "source", "batch", "outputs"),
    [
        ("overlap.ini", RECORDING, "16Ki", ["strong.csv"]),
        ("spectrum.ini", RECORDING, "16Ki", ["waterfall.png", "strong.csv"]),
        ("histograms.ini", "video/car-detection.mp4", "128Ki", ["histograms.npy"]),
    ],
)
def test_every_schedule_gives_the_same_files(slipstream, data, config, source, batch, outputs):
    assert_schedules_agree(slipstream, config, outputs, "-i", data / source, "--batch", batch)


def test_every_schedule_finds_the_same_motion(slipstream, short_clip):
    outputs = ["equalized.y4m", "moved.npy", "activity.csv"]
    assert_schedules_agree(slipstream, "motion.ini", outputs, "-i", short_clip, "--batch", 2)


def test_every_schedule_packs_as_numpy_does(slipstream):
    random = np.random.default_rng(1)
    values, counts = random.integers(1000, size=(99, 13, 7)), random.integers(8, size=(99, 13))
    flags = pack_flags(slipstream.folder, values, counts)
    assert_schedules_agree(slipstream, "pack.ini", ["packed.csv"], *flags, "--batch", 4)
    kept = np.arange(7) < counts[..., None]
    packed = read_csv(slipstream.folder / "packed.csv")
    np.testing.assert_array_equal(packed["frame"], np.nonzero(kept)[0])
    np.testing.assert_array_equal(packed["value"], values[kept])


def test_demo_draws_a_chirp_that_crosses_the_band(slipstream):
    slipstream.run(CONFIGS / "demo.ini")
    with Image.open(slipstream.folder / "demo.png") as picture:
        assert picture.size == (1024, 512)
        brightest = np.asarray(picture.convert("L")).argmax(axis=1)
    sweep = np.unwrap(brightest, period=1024)
    assert sweep[-1] - sweep[0] == pytest.approx(4 * 1024, abs=32)


def test_the_example_of_every_stage_runs(host):
    stages = json.loads(host.call("stages", "--json").stdout)
    stages.append(json.loads(host.call("stages", "pipeline", "--json").stdout))
    assert len(stages) > 20
    (host.folder / "capture.cu8").write_bytes(bytes(range(256)) * 100)  # for that of `read`
    for stage in stages:
        assert stage["name"] in stage["example"]
        shutil.copy(host.root / "configs/sobel.c", host.folder)
        host.run(stage["example"], "--report", "report.json")
        assert host.report()["frames_in"] > 0, stage["name"]


def test_the_sample_with_kernels_of_its_own(slipstream):
    if not slipstream.device.startswith("cuda"):
        pytest.skip("it needs a GPU")
    printed = subprocess.check_output(slipstream.program.parent / "tests/sample_device", text=True)
    assert printed == f"the means add up to {sum(k % 7 for k in range(100_000))}\n"
