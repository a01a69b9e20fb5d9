"""PGM, PPM, JPEG and TIFF, against Pillow, OpenCV and tifffile."""

import io

import cv2
import numpy as np
import pytest
from background import running
from formats import assert_same, copy, disk_of, load, noise, save
from PIL import Image

tifffile = pytest.importorskip("tifffile")
Y, X = np.mgrid[:37, :53]
SMOOTH = np.uint8(np.dstack([4 * X, 6 * Y, 2 * (X + Y)]))


def pillow(path, mode=None):
    with Image.open(path) as picture:
        return np.asarray(picture.convert(mode) if mode else picture)


def encoded(array, format, mode=None, **options):
    file = io.BytesIO()
    Image.fromarray(array).convert(mode).save(file, format, **options)
    return file.getvalue()


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("name", "shape"), [("x.pgm", (217, 317)), ("x.ppm", (217, 317, 3))])
def test_pnm_goes_both_ways_as_opencv_has_it(host, dtype, name, shape):
    picture, path = noise(shape, dtype), str(host.folder / name)
    as_opencv = picture[..., ::-1] if len(shape) == 3 else picture
    save(host, picture[None], name)
    assert_same(cv2.imread(path, cv2.IMREAD_UNCHANGED), as_opencv)
    for is_binary in (0, 1):
        cv2.imwrite(path, as_opencv, [cv2.IMWRITE_PXM_BINARY, is_binary])
        assert_same(load(host, name), picture[None])


def test_pnm_takes_comments_and_any_maximum(host):
    path = host.folder / "x.pgm"
    for content in (b"P5 # a\r\n#b\n7\t1 6\n" + bytes(range(7)) + b"\n", b"P2 2 1 15 3 #c\n15"):
        path.write_bytes(content)
        assert_same(load(host, "x.pgm")[0], pillow(path))
    path.write_bytes(b"P5 2 1 4095\n\x0f\xff\x01\x20")
    assert_same(load(host, "x.pgm"), np.uint16([[[4095, 288]]]))


def test_pnm_pictures_may_follow_one_another(host):
    pictures = noise((9, 3, 5))
    stream = save(host, pictures, "-", "write.format=pgm").stdout
    (host.folder / "x1.pgm").write_bytes(stream)
    assert_same(
        load(host, "x1.pgm", "read.repeat=2", flags=["--batch", "4"]), np.tile(pictures, (2, 1, 1))
    )
    with running(host, "[read]\nformat = pgm\n[write]\n", "-i", "-", "-o", "-") as run:
        run.stdin.write(stream[:30])
        assert run.stdout.read(15) == pictures[0].tobytes()
        assert run.communicate(stream[30:])[0] == pictures[1:].tobytes()
    (host.folder / "x2.pgm").write_bytes(stream)
    assert "more follows its picture" in copy(host, "x*.pgm", "y.npy", status=1).stderr


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"comment": b"x" * 20000}])
def test_jpeg_reads_as_pillow_reads_it(host, mode, options):
    content = encoded(SMOOTH, "JPEG", mode, **options)
    expected = pillow(io.BytesIO(content))[None]
    (host.folder / "X.JPG").write_bytes(content)
    assert_same(load(host, "X.JPG"), expected)
    assert_same(load(host, "-", "read.format=jpeg", input=content), expected)


@pytest.mark.parametrize("format", ["png", "jpg"])
def test_a_pipe_carries_many_pictures(host, format):
    pictures = np.uint8([SMOOTH, SMOOTH[::-1], ~SMOOTH])
    stream = save(host, pictures, "-", f"write.format={format}").stdout
    save(host, pictures, f"f%d.{format}")
    expected = np.array([pillow(host.folder / f"f{n}.{format}") for n in range(3)])
    assert_same(load(host, "-", f"read.format={format}", input=stream), expected)


@pytest.mark.parametrize("picture", [SMOOTH, SMOOTH[..., 0], noise((400, 400, 3))])
def test_jpeg_is_written_as_pillow_writes_it(host, picture):
    for quality, settings in [(95, []), (30, ["write.quality=30"])]:
        save(host, picture[None], "x.jpg", *settings)
        expected = pillow(io.BytesIO(encoded(picture, "JPEG", quality=quality)))
        assert_same(pillow(host.folder / "x.jpg"), expected)


def test_jpeg_keeps_the_rows_that_fit(host):
    assert "the limit is 65500 rows" in save(host, noise((65501, 2)), "x.jpg", status=1).stderr
    assert pillow(host.folder / "x.jpg").shape == (65500, 2)


def test_real_pictures_read_as_pillow_reads_them(host, data):
    paths = [*data.glob("formats/tiff/*"), data / "image/worms_16bit.tif"]
    assert len(paths) == 3
    for path in [*paths, data / "bytes/fireworks.jpeg"]:
        np.testing.assert_array_equal(load(host, path), pillow(path)[None])


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 5, "byteorder": ">"},
        {"tile": (16, 32), "compression": "zlib", "bigtiff": True},
        {"photometric": "rgb"},
        {"photometric": "rgb", "planarconfig": "separate", "tile": (16, 16)},
    ],
)
def test_each_page_of_a_tiff_is_a_frame(host, dtype, options):
    pages = noise((5, 37, 53, 3) if "photometric" in options else (5, 37, 53), dtype)
    stored = np.moveaxis(pages, 3, 1) if "planarconfig" in options else pages
    (host.folder / "x.tif").write_bytes(tiff(stored, **options))
    assert_same(load(host, "x.tif", flags=["--batch", "2"]), pages)


@pytest.mark.parametrize(
    ("mode", "compression", "becomes"),
    [
        ("1", "group4", "L"),
        ("P", "packbits", "RGB"),
        ("LA", "tiff_lzw", "LA"),
        ("RGBA", "tiff_adobe_deflate", "RGBA"),
        ("YCbCr", "jpeg", "RGB"),
    ],
)
def test_tiff_variants_read_as_pillow_reads_them(host, mode, compression, becomes):
    (host.folder / "x.tiff").write_bytes(encoded(SMOOTH, "TIFF", mode, compression=compression))
    assert_same(load(host, "x.tiff")[0], pillow(host.folder / "x.tiff", becomes))


def test_white_is_high_and_thumbnails_are_passed_over(host):
    pages = noise((2, 8, 8), np.uint16)
    with tifffile.TiffWriter(host.folder / "x1.tif") as file:
        file.write(pages[0], photometric="miniswhite")
        file.write(noise((2, 2)), subfiletype=1)
        file.write(pages[1])
    (host.folder / "x2.tif").write_bytes(tiff(pages))
    assert_same(load(host, "x*.tif"), np.array([~pages[0], pages[1], *pages]))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_frames_are_written_as_pages(host, dtype, channels):
    pages = noise((5, 7, 9, *channels), dtype)
    save(host, pages, "x.tif", flags=["--batch", "2"])
    assert_same(tifffile.imread(host.folder / "x.tif"), pages)
    assert_same(load(host, "x.tif"), pages)
    assert save(host, pages, "-", "write.format=tif").stdout == (host.folder / "x.tif").read_bytes()


def test_a_tiff_that_does_not_fit_keeps_its_whole_pages(host):
    pages = noise((5, 30, 30))
    np.save(host.folder / "x.npy", pages)
    copy(host, "x.npy", "x.tif", status=1, preexec_fn=disk_of(2500))
    assert_same(tifffile.imread(host.folder / "x.tif"), pages[:2])


def test_a_page_of_another_size_keeps_the_frames_before(host):
    with tifffile.TiffWriter(host.folder / "x.tif") as file:
        for shape in [(6, 8), (6, 8), (8, 6)]:
            file.write(noise(shape))
    done = copy(host, "x.tif", "y.npy", status=1)
    assert "frame 2, x.tif, is u8 [8, 6], but those before it are u8 [6, 8]" in done.stderr
    assert len(np.load(host.folder / "y.npy")) == 2


@pytest.mark.parametrize("format", ["pgm", "jpg", "tif"])
def test_rows_stack_and_sequences_are_numbered(host, format):
    frames = np.uint8(np.add.outer(20 * np.arange(11), np.zeros((8, 8))))
    save(host, frames, f"f%d.{format}")
    assert_same(load(host, f"f*.{format}"), frames)
    save(host, frames[:, 0], f"rows.{format}", "write.quality=100")
    np.testing.assert_allclose(pillow(host.folder / f"rows.{format}"), frames[:, 0], atol=1)


JPEG, PNG = encoded(noise((64, 64)), "JPEG"), encoded(SMOOTH, "PNG")
BROKEN = [
    ("pgm", PNG, "is not a PGM or PPM file"),
    ("pgm", b"P4 8 1\n\xff", "is PBM (P4)"),
    ("pgm", b"P5 2 2 255\n123", "cut short"),
    ("pgm", b"P5 0 2 255\n", "needs a width"),
    ("pgm", b"P5 1 1 15\n\x10", "above the header's maximum"),
    ("pgm", b"P5 2147483648 2147483648 255\n", "the limit is 64 GiB"),
    ("ppm", b"P3 1 1 255 1 x 3", "a number should be there"),
    ("jpg", PNG, "Not a JPEG file"),
    ("jpg", JPEG[:-500], "cut short"),
    ("jpg", JPEG[:-500] + JPEG[-2:], "premature end"),
    ("jpg", encoded(SMOOTH, "JPEG", "CMYK"), "CMYK"),
    ("tif", PNG, "Not a TIFF"),
    ("tif", b"", "is empty"),
    ("tif", tiff(noise((64, 64)))[:-500], "cannot read x.tif as TIFF"),
    ("tif", tiff(noise((5, 64, 64)))[:-500], "cannot read x.tif as TIFF"),
    ("tif", encoded(SMOOTH, "TIFF", "CMYK"), "CMYK"),
    ("tif", tiff(noise((8, 8), "f2")), "f32 or f64"),
    ("tif", tiff(noise((8, 8)), extratags=[(274, "H", 1, 3)]), "orientation"),
    ("tif", tiff(noise((5, 8, 8)), imagej=True, truncate=True), "ImageJ stack"),
    ("cu8", PNG, "starts as png does"),
]


@pytest.mark.parametrize(("format", "content", "words"), BROKEN, ids=range(len(BROKEN)))
def test_a_picture_that_cannot_be_read_names_the_cause(host, format, content, words):
    (host.folder / f"x.{format}").write_bytes(content)
    assert words in copy(host, f"x.{format}", "y.npy", status=1).stderr


@pytest.mark.parametrize(
    ("array", "name", "words"),
    [
        (SMOOTH, "x.pgm", "of 1 channel, not"),
        (SMOOTH[..., 0], "x.ppm", "of 3 channels, not"),
        (np.uint16(SMOOTH), "x.jpg", "needs u8, not u16"),
        (np.complex64(SMOOTH), "x.tif", "put 'power' before it"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(host, array, name, words):
    assert words in save(host, array[None], name, status=2).stderr


def test_spare_bytes_in_a_jpeg_give_one_warning_unless_they_precede_the_data(host):
    (host.folder / "x.jpg").write_bytes(JPEG.replace(b"\xff\xda", bytes(40) + b"\xff\xda", 1))
    assert "warning" not in copy(host, "x.jpg", "y.npy").stderr
    for number in range(3):
        (host.folder / f"f{number}.jpg").write_bytes(JPEG[:-2] + bytes(40) + JPEG[-2:])
    for target in ("{name}.npy", "y.npy"):
        assert copy(host, "f*.jpg", target).stderr.count("may be damaged") == 1
    assert_same(np.load(host.folder / "y.npy")[2], pillow(io.BytesIO(JPEG)))


@pytest.mark.parametrize(
    ("mode", "compression", "damage"),
    [("L", "jpeg", b"\xff\xd9"), ("L", "packbits", b"\x81" * 140), ("1", "group4", bytes(8))],
    ids=["jpeg", "packbits", "fax"],
)
def test_damage_that_libtiff_decodes_past_gives_a_warning(host, mode, compression, damage):
    path, content = (
        host.folder / "x.tif",
        encoded(noise((64, 64)), "TIFF", mode, compression=compression),
    )
    path.write_bytes(content)
    assert "warning" not in copy(host, "x.tif", "y.npy").stderr
    path.write_bytes(content[:400] + damage + content[400 + len(damage) :])
    assert "x.tif may be damaged" in copy(host, "x.tif", "y.npy").stderr


def test_old_style_lzw_is_no_damage(host):
    pixels = noise((4, 4))
    codes = [256, *pixels.ravel().tolist(), 257]  # of 9 bits, the lowest bit first
    strip = sum(code << 9 * k for k, code in enumerate(codes)).to_bytes(21, "little")
    (host.folder / "x.tif").write_bytes(tiff(pixels).replace(pixels.tobytes(), strip))
    with tifffile.TiffFile(host.folder / "x.tif", mode="r+b") as file:
        file.pages[0].tags["StripByteCounts"].overwrite(len(strip))
        file.pages[0].tags["Compression"].overwrite(5)
    assert "warning" not in copy(host, "x.tif", "y.npy").stderr
    assert_same(np.load(host.folder / "y.npy"), pixels[None])


@pytest.mark.parametrize(("name", "format"), [("x.jpg", "JPEG"), ("x.png", "PNG")])
def test_pictures_joined_in_a_file_give_the_first_and_a_warning_unless_a_preview(
    host, name, format
):
    first = encoded(SMOOTH, format)
    for rest, warns in [(first, True), (encoded(SMOOTH[::4, ::4], format), False), (b"end", False)]:
        (host.folder / name).write_bytes(first + rest)
        assert ("holds more pictures" in copy(host, name, "y.npy").stderr) == warns
        assert_same(np.load(host.folder / "y.npy"), pillow(io.BytesIO(first))[None])


@pytest.mark.parametrize("count", [1, 2])
def test_a_comment_may_follow_the_samples_of_pnm(host, count):
    (host.folder / "x.pgm").write_bytes(b"P2 2 1 255\n1 2\n# the end\n" * count)
    assert_same(load(host, "x.pgm"), np.uint8([[[1, 2]]] * count))


@pytest.mark.parametrize("pattern", ["m*.pgm", "m%d.pgm"])
def test_a_pattern_that_matches_one_file_of_several_pictures_repeats(host, pattern):
    (host.folder / "m1.pgm").write_bytes(b"P2 1 1 255 1\nP2 1 1 255 2\n")
    assert_same(load(host, pattern, "read.repeat=3").ravel(), np.uint8([1, 2] * 3))
