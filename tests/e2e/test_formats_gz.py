"""`read` of gzip input."""

import gzip
import zlib

import numpy as np
import pytest
from background import running
from formats import COPY, assert_same, noise, sets

RAW = noise(300_001, "u1").tobytes()
PACKED = gzip.compress(RAW)


def unpack(host, packed, *arguments, status=0):
    (host.folder / "in.u8.gz").write_bytes(packed)
    return host.run(COPY, "-i", "in.u8.gz", "-o", "-", *arguments, status=status)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("x.f32", noise(70_000, "f4")),
        ("x.npy", noise((50, 3, 7), "i2")),
        ("x.wav", noise((5000, 2), "i2")),
        ("x.flac", noise((5000, 2), "i2")),
        ("x.y4m", noise((5, 12, 16), "u1")),
        ("x.png", noise((1, 12, 16), "u1")),
    ],
)
def test_a_format_reads_the_same_through_gzip(host, name, frames):
    np.save(host.folder / "frames.npy", frames)
    host.run(COPY, "-i", "frames.npy", "-o", name, "--set", "read.rate=8000")
    packed = gzip.compress((host.folder / name).read_bytes())
    (host.folder / f"{name}.GZ").write_bytes(packed)
    host.run(COPY, "-i", name, "-o", "plain.npy")
    host.run(COPY, "-i", f"{name}.GZ", "-o", "unpacked.npy", "--batch", 3000)
    assert_same(np.load(host.folder / "unpacked.npy"), np.load(host.folder / "plain.npy"))

    (host.folder / f"{name}.gz").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    done = host.run(COPY, "-i", f"{name}.gz", "-o", "unpacked.npy", status=1)
    assert f"{name}.gz is damaged" in done.stderr


def test_members_follow_one_another_and_zeros_may_follow_them(host):
    packed = PACKED + gzip.compress(b"") + gzip.compress(b"more") + bytes(70_000)
    assert unpack(host, packed).stdout == RAW + b"more"


def test_skip_repeat_and_preload_work_on_what_it_holds(host):
    for preload in ("no", "host"):
        settings = ["read.skip=300000", "read.repeat=3", f"read.preload={preload}"]
        assert unpack(host, PACKED, *sets(*settings)).stdout == RAW[-1:] * 3


def test_the_name_before_gz_gives_the_type_and_the_rate(host):
    (host.folder / "a_433.92M_250k.cs16.gz").write_bytes(PACKED)
    plan = host.call("check", host.config(COPY), "-i", "a_433.92M_250k.cs16.gz", "-o", "x.npy")
    assert b"cs16" in plan.stdout
    assert b"250" in plan.stdout


def test_the_option_overrules_the_name(host):
    assert unpack(host, PACKED, "--set", "read.gunzip=no").stdout == PACKED
    flags = ["--set", "read.gunzip=yes", "--set", "read.format=u8"]
    assert host.run(COPY, "-i", "-", "-o", "-", *flags, input=PACKED).stdout == RAW


def test_gzip_under_another_name_gets_advice_that_works_unless_it_is_meant(host):
    (host.folder / "in.bin").write_bytes(PACKED)
    flags = ["-i", "in.bin", "-o", "out.i8", "--set", "read.format=i8"]
    assert "if it is gz, set gunzip = yes" in host.run(COPY, *flags).stderr
    for choice, expected in [("yes", RAW), ("no", PACKED)]:
        assert "warning" not in host.run(COPY, *flags, "--set", f"read.gunzip={choice}").stderr
        assert (host.folder / "out.i8").read_bytes() == expected


def test_a_pipe_is_unpacked_as_it_arrives(host):
    flags = ["--set", "read.gunzip=yes", "--set", "read.format=u8"]
    with running(host, COPY, "-i", "-", "-o", "-", *flags) as process:
        for word in (b"first", b"later"):
            for byte in gzip.compress(word):
                process.stdin.write(bytes([byte]))
            assert b"".join(process.stdout.read(1) for _ in word) == word
        process.stdin.close()
        assert process.wait(60) == 0


DAMAGED = {
    "empty": b"",
    "not gzip": RAW,
    "zeros": bytes(100),
    "half a header": PACKED[:5],
    "cut short": PACKED[:200_000],
    "no length": PACKED[:-4],
    "wrong length": PACKED[:-4] + bytes(4),
    "a flipped bit": PACKED[:5000] + bytes([PACKED[5000] ^ 1]) + PACKED[5001:],
    "rubbish after it": PACKED + b"rubbish",
}


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_exits_1(host, case):
    done = unpack(host, DAMAGED[case], status=1)
    assert "in.u8.gz is damaged, or is not gzip" in done.stderr
    if case == "cut short":
        assert len(done.stdout) > 199_000
        assert RAW.startswith(done.stdout)


def test_video_for_ffmpeg_is_refused(host):
    (host.folder / "x.mp4.gz").write_bytes(PACKED)
    assert "unpack it first" in host.run(COPY, "-i", "x.mp4.gz", "-o", "x.npy", status=2).stderr


@pytest.mark.parametrize("rows", [3000, 40_000])
@pytest.mark.parametrize("is_cut", [False, True])
def test_every_whole_row_of_csv_before_the_damage_is_kept(host, rows, is_cut):
    packed = gzip.compress("".join(f"{row}\n" for row in range(rows)).encode())
    packed = packed[: len(packed) * 2 // 3] if is_cut else packed + b"rubbish"
    (host.folder / "x.csv.gz").write_bytes(packed)
    assert "is damaged" in host.run(COPY, "-i", "x.csv.gz", "-o", "x.npy", status=1).stderr
    whole = zlib.decompressobj(31).decompress(packed).count(b"\n")
    assert_same(np.load(host.folder / "x.npy"), np.arange(float(whole)))
