"""Y4M, and the video that ffmpeg reads and writes."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
from background import running, wait_for_size
from formats import assert_same, copy, load, needs_ffmpeg, noise, save, y4m_bytes
from outputs import decoded

IN_COLOUR = "[read]\n[write]\nfrom = read, read.chroma\n"


def ffmpeg(host, arguments, **options):
    command = ["ffmpeg", "-nostdin", "-v", "error", *arguments.split()]
    return subprocess.check_output(command, cwd=host.folder, **options)


@pytest.mark.parametrize(
    ("colour", "chroma_size", "dtype"),
    [
        ("420mpeg2", (109, 159), np.uint8),
        ("422", (217, 159), np.uint8),
        ("444", (217, 317), np.uint8),
        ("411", (217, 80), np.uint8),
        ("420p10", (109, 159), np.uint16),
        ("444p16", (217, 317), np.uint16),
    ],
)
def test_y4m_of_odd_size_gives_its_planes_and_is_written_back(host, colour, chroma_size, dtype):
    luma, chroma = noise((3, 217, 317), dtype), noise((3, 2, *chroma_size), dtype, seed=2)
    video = y4m_bytes(luma, chroma, f"F30000:1001 It A4:3 XCOLORRANGE=FULL C{colour}")
    (host.folder / "in.y4m").write_bytes(video)
    ports = ["-o", "read.frames=y.npy", "-o", "read.chroma=uv.npy"]
    host.run(IN_COLOUR, "-i", "in.y4m", "-o", "out.y4m", *ports, "--batch", 2)
    assert_same(np.load(host.folder / "y.npy"), luma)
    assert_same(np.load(host.folder / "uv.npy"), chroma)
    assert (host.folder / "out.y4m").read_bytes() == video


@pytest.mark.parametrize(("colour", "dtype"), [("mono", np.uint8), ("mono16", np.uint16)])
def test_grey_frames_are_mono_y4m_at_25_a_second(host, colour, dtype):
    luma = noise((3, 5, 7), dtype)
    save(host, luma, "out.y4m")
    assert (host.folder / "out.y4m").read_bytes() == y4m_bytes(luma, tags=f"F25:1 C{colour}")
    assert_same(load(host, "out.y4m"), luma)


def test_frame_parameters_are_passed_over(host):
    luma = noise((4, 2, 3))
    video = y4m_bytes(luma, marker=b"FRAME Ip\n")  # as long as five plain frames
    (host.folder / "in.y4m").write_bytes(video)
    twice = load(host, "in.y4m", "read.repeat=2", flags=["--batch", 3])
    assert_same(twice, np.concatenate([luma, luma]))


def test_y4m_keeps_the_frames_before_an_unfinished_or_damaged_one(host):
    luma = noise((4, 6, 8))
    (host.folder / "short.y4m").write_bytes(y4m_bytes(luma)[:-4])
    assert "50 spare bytes" in copy(host, "short.y4m", "out.npy").stderr
    assert_same(np.load(host.folder / "out.npy"), luma[:3])
    (host.folder / "bad.y4m").write_bytes(y4m_bytes(luma) + b"CRAME\n" + bytes(48))
    assert "frame 4 does not start" in copy(host, "bad.y4m", "out.npy", status=1).stderr
    assert_same(np.load(host.folder / "out.npy"), luma)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (f"YUV4MPEG2 W{2**31} H{2**31}\n", "the limit is 64 GiB"),
        ("YUV4MPEG2 W4 H4 C444alpha\n", "'444alpha'"),
        ("YUV4MPEG2 W4\n", "width and height"),
        ("YUV4MPEG2 W4 H4", "cut short"),
        ("This is only some text.\n", "not a Y4M file"),
    ],
)
def test_a_y4m_file_that_cannot_be_read_names_the_cause(host, header, cause):
    (host.folder / "in.y4m").write_text(header)
    assert cause in copy(host, "in.y4m", "out.npy", status=1).stderr


def test_what_video_cannot_hold_is_refused(host):
    assert "'convert'" in save(host, np.zeros((1, 2, 2)), "out.y4m", status=2).stderr
    assert "'gray'" in save(host, noise((1, 2, 2, 3)), "out.y4m", status=2).stderr
    config = "[generate]\nto = u8\nshape = 4x4\nframes = 1\n[write]\nfrom = generate, generate\n"
    assert "is not the chroma" in host.run(config, "-o", "out.y4m", status=2).stderr
    assert "takes one input" in host.run(config, "-o", "out.npy", status=2).stderr


@needs_ffmpeg
@pytest.mark.parametrize("name", ["-i.mkv", "http:x.mkv"])
def test_lossless_video_gives_its_planes_unscaled_whatever_its_name(host, name):
    video = y4m_bytes(noise((5, 17, 31)), noise((5, 2, 9, 16), seed=2), "F25:2 C420jpeg")
    ffmpeg(host, f"-i - -c:v ffv1 file:{name}", input=video)
    host.run(
        f"[read]\npath = {name}\nrepeat = 2\n[write]\nfrom = read, read.chroma\n", "-o", "out.y4m"
    )
    header, frames = (host.folder / "out.y4m").read_bytes().split(b"\n", 1)
    assert b" F25:2 " in header
    assert frames == 2 * video.split(b"\n", 1)[1]


@needs_ffmpeg
def test_video_of_varying_rate_gives_each_frame_once(host):
    luma = noise((20, 16, 16))
    times = "settb=1/1000,setpts=N*N*5 -enc_time_base 1/1000 -fps_mode passthrough"
    ffmpeg(host, f"-i - -vf {times} -c:v ffv1 in.mkv", input=y4m_bytes(luma))
    assert_same(load(host, "in.mkv"), luma)
    stream = (host.folder / "in.mkv").read_bytes()
    assert_same(load(host, "-", "read.format=mkv", input=stream), luma)


@needs_ffmpeg
@pytest.mark.parametrize(("rgb", "colours"), [("no", ()), ("yes", (3,))])
def test_video_that_changes_size_keeps_the_frames_before(host, rgb, colours):
    parts = [
        ffmpeg(host, f"-f lavfi -i testsrc=size={size} -frames:v 7 -pix_fmt yuv420p -f h264 -")
        for size in ("64x48", "32x16")
    ]
    (host.folder / "in.h264").write_bytes(b"".join(parts))
    message = copy(
        host, "in.h264", "out.npy", f"read.rgb={rgb}", flags=["--batch", 3], status=1
    ).stderr
    assert "frame 7 of in.h264 is [16, 32], but those before it are [48, 64]" in message
    assert np.load(host.folder / "out.npy").shape == (7, 48, 64, *colours)


@needs_ffmpeg
@pytest.mark.parametrize("size", [(48, 64), (47, 63)])
def test_grey_frames_are_encoded_unscaled(host, size):
    luma = np.broadcast_to(np.uint8([0, 16, 100, 235, 255])[:, None, None], (5, *size))
    save(host, luma, "out.mp4")
    np.testing.assert_allclose(load(host, "out.mp4").astype(int), luma, atol=2)


@needs_ffmpeg
def test_colour_is_encoded_from_rgb_or_from_planes(host):
    rgb = np.broadcast_to(np.uint8([200, 100, 30]), (4, 32, 48, 3))
    save(host, rgb, "rgb.mkv")
    stream = host.run(IN_COLOUR + "format = mp4\n", "-i", "rgb.mkv", "-o", "-").stdout
    decoded = ffmpeg(host, "-i - -f rawvideo -pix_fmt rgb24 -", input=stream)
    np.testing.assert_allclose(np.frombuffer(decoded, np.uint8).astype(int), rgb.ravel(), atol=5)


@needs_ffmpeg
def test_ctrl_c_reaches_only_us_so_the_video_is_finished(host):
    config = "[generate]\nto = u8\nshape = 64x64\nframes = forever\n[write]\npath = out.mp4\n"
    with running(
        host, config, "-o", "generate=all.npy", "--batch", "4", start_new_session=True
    ) as process:
        wait_for_size(host.folder / "all.npy", 100_000)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert load(host, "out.mp4").shape == np.load(host.folder / "all.npy").shape


@needs_ffmpeg
def test_video_cut_short_keeps_its_frames_and_fails(host):
    luma = noise((20, 64, 64))
    ffmpeg(host, "-i - -c:v ffv1 in.mkv", input=y4m_bytes(luma))
    os.truncate(host.folder / "in.mkv", luma.nbytes // 2)
    assert "ended prematurely" in copy(host, "in.mkv", "out.npy", status=1).stderr
    kept = np.load(host.folder / "out.npy")
    assert len(kept) > 5
    assert_same(kept, luma[: len(kept)])


@needs_ffmpeg
def test_ffmpeg_says_why_it_failed(host):
    (host.folder / "in.mp4").write_text("This is only some text.")
    assert "Invalid data" in copy(host, "in.mp4", "out.npy", status=1).stderr
    message = save(host, noise((3, 16, 16)), "/dev/full", "write.format=mkv", status=1).stderr
    assert "No space left" in message


def with_ffmpeg_as(host, script):
    program = host.folder / "ffmpeg"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return os.environ | {"PATH": f"{host.folder}:{os.environ['PATH']}"}


@pytest.mark.parametrize("death", ["exit 3", "kill -KILL $$"])
def test_ffmpeg_dying_halfway_keeps_the_frames_and_its_last_words(host, death):
    luma = noise((3, 4, 4))
    (host.folder / "in.mp4").write_bytes(y4m_bytes(luma)[:-5])
    env = with_ffmpeg_as(host, f"cat in.mp4; echo the rest is silence >&2; {death}")
    assert "the rest is silence" in copy(host, "in.mp4", "out.npy", env=env, status=1).stderr
    assert_same(np.load(host.folder / "out.npy"), luma[:2])

    env = with_ffmpeg_as(host, f"head -c 100 >/dev/null; echo the rest is silence >&2; {death}")
    done = save(host, noise((9, 300, 300)), "out.mp4", env=env, status=1)
    assert "the rest is silence" in done.stderr


def test_a_missing_ffmpeg_is_named_and_touches_no_file(host):
    env = os.environ | {"PATH": str(host.folder)}
    (host.folder / "old.mp4").write_text("precious")
    assert "needs the program ffmpeg" in copy(host, "old.mp4", "out.npy", env=env, status=1).stderr
    done = save(host, noise((1, 4, 4)), "old.mp4", env=env, status=1)
    assert "needs the program ffmpeg" in done.stderr
    assert (host.folder / "old.mp4").read_text() == "precious"


def test_y4m_that_goes_on_at_another_size_names_both(host):
    (host.folder / "x.y4m").write_bytes(y4m_bytes(noise((3, 4, 6))) + y4m_bytes(noise((2, 8, 2))))
    words = "frame 3 of x.y4m starts another video, of u8 [8, 2]; those before it are u8 [4, 6]"
    assert words in copy(host, "x.y4m", "y.npy", status=1).stderr
    assert_same(np.load(host.folder / "y.npy"), noise((3, 4, 6)))


@needs_ffmpeg
@pytest.mark.parametrize(("format", "rate"), [("ts", 12.5), ("mpg", 29.97), ("ogv", 400)])
def test_every_frame_is_encoded_at_any_rate(host, format, rate):
    save(host, noise((50, 48, 64)), f"out.{format}", f"read.rate={rate}")
    assert len(decoded(host.folder / f"out.{format}", "rawvideo")) == 50 * 48 * 64 * 3 // 2


@needs_ffmpeg
@pytest.mark.parametrize(
    ("format", "rate", "words"),
    [("mpg", 400, "400/1 fps"), ("ts", 400, "400/1 fps"), ("mpg", 47.952, "48000/1001 fps")],
)
def test_a_rate_that_the_codec_lacks_is_an_error(host, format, rate, words):
    done = save(host, noise((50, 48, 64)), f"out.{format}", f"read.rate={rate}", status=1)
    assert words in done.stderr


@needs_ffmpeg
@pytest.mark.parametrize("colours", [(), (3,)])
@pytest.mark.parametrize("rate", [119.88, 121, 239.76])
def test_a_rate_near_a_usual_one_is_kept(host, rate, colours):
    save(host, noise((10, 16, 16, *colours)), "out.mp4", f"read.rate={rate}")
    command = "ffprobe -v error -show_entries stream=avg_frame_rate -of csv=p=0 out.mp4"
    frames, seconds = subprocess.check_output(command.split(), cwd=host.folder).split(b"/")
    assert int(frames) / int(seconds) == rate


@needs_ffmpeg
def test_an_error_within_the_duration_gives_a_warning(host):
    ffmpeg(host, "-i - -c:v mjpeg in.avi", input=y4m_bytes(noise((50, 48, 64))))
    video = bytearray((host.folder / "in.avi").read_bytes())
    scan = [found.start() for found in re.finditer(b"\xff\xda", video)][30]
    video[scan + 100 : scan + 140] = b"\xff\x00" * 20
    (host.folder / "in.avi").write_bytes(video)
    assert "met errors in in.avi" in copy(host, "in.avi", "out.npy", "read.duration=1.6").stderr
    assert "warning" not in copy(host, "in.avi", "out.npy", "read.duration=0.2").stderr


@pytest.mark.parametrize("target", ["out.y4m", pytest.param("out.mkv", marks=needs_ffmpeg)])
def test_a_picture_may_not_pass_the_depth_of_its_chroma(host, target):
    luma = np.broadcast_to(np.uint16([1, 511, 512])[:, None, None], (3, 16, 16))
    video = y4m_bytes(luma, noise((3, 2, 8, 8), np.uint16) >> 6, "F25:1 C420p10")
    (host.folder / "in.y4m").write_bytes(video)
    config = "[read]\n[convert]\nto = u16\nscale = 2\n[write]\nfrom = convert, read.chroma\n"
    done = host.run(config, "-i", "in.y4m", "-o", target, status=1)
    assert "reaches 1024, but its chroma has 10 bits" in done.stderr
    np.testing.assert_allclose(load(host, target).astype(int), 2 * luma[:2], atol=4)
