"""PNG: single pictures, sequences, and rows that stack."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from formats import assert_same, copy, load, noise, save
from PIL import Image, PngImagePlugin


def read_with_opencv(path, channels):
    picture = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return (
        picture
        if channels == 1
        else picture[..., {2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[channels]]
    )


def test_every_variant_of_png_reads_as_opencv_reads_it(host, data):
    paths = sorted((data / "formats/png").iterdir())
    assert len(paths) >= 30
    config = "".join(
        f'[{path.stem}]\ntype = read\npath = "{path}"\n'
        f"[{path.stem}_out]\ntype = write\npath = {path.stem}.npy\n"
        for path in paths
    )
    host.run(config)
    for path in paths:
        channels = {"0g": 1, "2c": 3, "3p": 3, "4a": 2, "6a": 4}[path.stem[-4:-2]]
        assert_same(np.load(host.folder / f"{path.stem}.npy")[0], read_with_opencv(path, channels))


def test_a_palette_with_transparency_becomes_rgba(host):
    picture = Image.fromarray(noise((5, 7, 3))).quantize(9)
    picture.save(host.folder / "in.png", transparency=2)
    with Image.open(host.folder / "in.png") as saved:
        assert_same(load(host, "in.png")[0], np.asarray(saved.convert("RGBA")))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_written_picture_holds_its_frame(host, dtype, channels):
    frame = noise((17, 31, channels), dtype).squeeze()
    save(host, frame[None], "out.png")
    assert_same(read_with_opencv(host.folder / "out.png", channels), frame)


def test_a_picture_goes_out_and_in_through_pipes(host):
    frames = noise((1, 300, 200, 3))
    stream = save(host, frames, "-", "write.format=png").stdout
    assert_same(load(host, "-", "read.format=png", input=stream), frames)


def test_rows_stack_with_the_first_on_top(host):
    rows = noise((1_000_003, 2), np.uint16)  # libpng's own limit is a million
    save(host, rows, "out.png", flags=["--batch", 100_000])
    assert_same(load(host, "out.png")[0], rows)
    save(host, rows[:999], "out.png", flags=["--batch", 7])
    assert_same(read_with_opencv(host.folder / "out.png", 1), rows[:999])


def test_coloured_rows_stack(host):
    np.save(host.folder / "in.npy", noise((9, 20), np.float32))
    config = "[read]\n[colormap]\nrange = -1, 1\n[write]\npath = out.png\n"
    host.run(config, "-i", "in.npy", "-o", "colormap=out.npy", "--batch", 2)
    assert_same(read_with_opencv(host.folder / "out.png", 3), np.load(host.folder / "out.npy"))


def test_a_sequence_is_written_from_0_and_read_in_numeric_order(host):
    frames = noise((12, 4, 5))
    save(host, frames, "100%_f%d.png", flags=["--batch", 5])
    save(host, frames, "g%04d.png")
    assert_same(read_with_opencv(host.folder / "100%_f10.png", 1), frames[10])
    assert_same(read_with_opencv(host.folder / "g0000.png", 1), frames[0])
    assert_same(load(host, "*_f*.png", flags=["--batch", 5]), frames)
    (host.folder / "g0001_old.png").touch()
    assert_same(load(host, "g%04d.png"), frames)


def test_a_sequence_that_changes_size_keeps_the_frames_before(host):
    frames = noise((9, 4, 5))
    for number, frame in enumerate(frames):
        cv2.imwrite(str(host.folder / f"f{number}.png"), frame.T if number == 5 else frame)
    message = copy(host, "f*.png", "out.npy", flags=["--batch", 2], status=1).stderr
    assert "frame 5, f5.png, is u8 [5, 4], but those before it are u8 [4, 5]" in message
    assert_same(np.load(host.folder / "out.npy"), frames[:5])


def test_a_sequence_may_not_overwrite_its_input(host):
    cv2.imwrite(str(host.folder / "f0007.png"), noise((4, 5)))
    assert "f0007.png" in copy(host, "f*.png", "./f%04d.png", status=2).stderr


def test_a_second_picture_for_one_file_is_an_error(host):
    frames = noise((2, 4, 5))
    assert "%04d" in save(host, frames, "out.png", status=1).stderr
    assert_same(read_with_opencv(host.folder / "out.png", 1), frames[0])


def test_a_picture_with_no_rows_is_an_error_that_touches_no_file(host):
    (host.folder / "old.png").write_text("precious")
    for name in ("old.png", "new.png"):
        assert "no rows" in save(host, noise((0, 5)), name, status=1).stderr
    assert (host.folder / "old.png").read_text() == "precious"
    assert not (host.folder / "new.png").exists()


def png_claiming(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(9))) + chunk(b"IEND")


UNREADABLE = {
    "the limit is 2147483647 a side": png_claiming(2**31),
    "the limit is 64 GiB": png_claiming(2**31 - 1),
    "Not enough image data": png_claiming(100),
    "cut short": png_claiming(2)[:45],
    "Not a PNG": b"This is only some text, and no picture.",
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_png_that_cannot_be_read_names_the_cause(host, cause):
    (host.folder / "in.png").write_bytes(UNREADABLE[cause])
    assert cause in copy(host, "in.png", "out.npy", status=1).stderr


def test_a_glob_that_matches_nothing_is_an_error(host):
    assert "no file matches f*.png" in copy(host, "f*.png", "out.npy", status=1).stderr


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (np.zeros((1, 2, 2)), "'colormap'"),
        (noise(4), "scalar"),
        (noise((1, 2, 2, 5)), "4 channels"),
    ],
)
def test_what_png_cannot_hold_is_refused(host, frames, words):
    assert words in save(host, frames, "out.png", status=2).stderr


def test_long_text_in_a_png_is_passed_over(host):
    picture, about = noise((5, 7)), PngImagePlugin.PngInfo()
    about.add_text("plain", "x" * 9_000_000)
    about.add_text("packed", "x" * 9_000_000, zip=True)
    Image.fromarray(picture).save(host.folder / "in.png", pnginfo=about)
    assert_same(load(host, "in.png"), picture[None])


def test_a_percent_sign_numbers_folders_unless_one_has_that_name(host):
    frames = noise((2, 4, 5))
    for folder in ("50%done", "dir0", "dir1"):
        (host.folder / folder).mkdir()
    save(host, frames[:1], "50%done/a.png")
    save(host, frames, "50%done/f%d.png")
    assert_same(load(host, "50%done/*.png"), frames[[0, 0, 1]])
    save(host, frames, "dir%d/a.png")
    assert_same(load(host, "dir1/a.png"), frames[1:])
