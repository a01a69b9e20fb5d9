"""WAV, and the audio that libsndfile reads and writes."""

import os
import shutil
import struct
import subprocess
import warnings

import numpy as np
import pytest
from formats import assert_same, copy, load, needs_ffmpeg, noise, save, wav_bytes
from scipy.io import wavfile

STEREO = noise((20_011, 2), np.int16)


def as_floats(samples):
    if samples.dtype.kind == "f":
        return samples.astype(np.float32)
    if samples.dtype == np.uint8:
        return (samples.astype(np.float32) - 128) / 128
    return samples.astype(np.float32) / np.float32(2.0 ** (8 * samples.itemsize - 1))


def test_every_variant_of_wav_reads_as_scipy_reads_it(host, data):
    paths = [path for path in (data / "formats/wav").iterdir() if "ulaw" not in path.name]
    assert len(paths) > 10
    for path in [*paths, data / "audio/sat_ao73.wav"]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", wavfile.WavFileWarning)
            expected = as_floats(wavfile.read(path)[1])
        assert_same(load(host, path), expected)


def decoded_by_ffmpeg(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "f32le", "-"]
    return np.frombuffer(subprocess.check_output(command, stdin=subprocess.DEVNULL), np.float32)


@needs_ffmpeg
@pytest.mark.parametrize("encoding", [6, 7])
def test_every_g711_code_reads_as_ffmpeg_reads_it(host, encoding):
    path = host.folder / "in.wav"
    path.write_bytes(wav_bytes(np.arange(256, dtype=np.uint8), encoding=encoding))
    assert_same(load(host, path), decoded_by_ffmpeg(path))


@needs_ffmpeg
@pytest.mark.parametrize("name", ["music_flac01.flac", "speech_f_libri198.ogg"])
def test_compressed_recordings_read_as_ffmpeg_reads_them(host, data, name):
    samples, expected = load(host, data / "audio" / name), decoded_by_ffmpeg(data / "audio" / name)
    assert abs(samples.size - expected.size) <= 2048  # decoders trim the last block differently
    common = min(samples.size, expected.size)
    np.testing.assert_allclose(samples.ravel()[:common], expected[:common], atol=1e-5)


def encode(path, sound, *options):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", sound, *options, path]
    subprocess.run(command, check=True)


@needs_ffmpeg
@pytest.mark.parametrize("then", ["apad=pad_dur=2", "adelay=1000"], ids=["falls", "rises"])
def test_mp3_that_does_not_state_its_length_is_read_whole_whatever_its_bit_rate_does(host, then):
    path = host.folder / "in.mp3"
    encode(path, f"anoisesrc=d=1:seed=1,{then}", "-q:a", "2", "-write_xing", "0")
    assert "warning" not in copy(host, path, "whole.npy").stderr
    whole = np.load(host.folder / "whole.npy")
    np.testing.assert_allclose(whole, decoded_by_ffmpeg(path), atol=1e-5)

    os.truncate(path, path.stat().st_size - 10)
    assert "in.mp3 is cut short" in copy(host, path, "cut.npy").stderr
    assert_same(np.load(host.folder / "cut.npy"), whole[:-1152])  # one frame of MPEG


@needs_ffmpeg
@pytest.mark.parametrize("format", ["mp3", "ogg", "opus", "flac"])
def test_files_joined_end_to_end_give_the_first_and_a_warning(host, format):
    path = host.folder / f"in.{format}"
    encode(path, "anoisesrc=d=2:seed=1")
    assert "warning" not in copy(host, path, "first.npy").stderr
    encode(host.folder / f"more.{format}", "anoisesrc=d=3:seed=2")
    path.write_bytes(path.read_bytes() + (host.folder / f"more.{format}").read_bytes())
    assert "as if files were joined" in copy(host, path, "out.npy").stderr
    assert_same(np.load(host.folder / "out.npy"), np.load(host.folder / "first.npy"))


@needs_ffmpeg
@pytest.mark.parametrize("id3", [b"", b"TAG".ljust(128, b"\0")], ids=["alone", "before-id3"])
def test_a_picture_in_an_ape_tag_is_not_taken_for_a_joined_file(host, id3):
    path = host.folder / "in.mp3"
    encode(path, "anoisesrc=d=1:seed=1")
    item = struct.pack("<II", 30_000, 2) + b"Cover Art (Front)\0" + bytes(30_000)
    footer = struct.pack("<8sIIII8x", b"APETAGEX", 2000, len(item) + 32, 1, 0)
    path.write_bytes(path.read_bytes() + item + footer + id3)
    assert "joined" not in copy(host, path, "out.npy").stderr
    assert len(np.load(host.folder / "out.npy")) == 48_000


def test_channel_keeps_one_or_mixes_all(host):
    (host.folder / "in.wav").write_bytes(wav_bytes(STEREO))
    assert_same(load(host, "in.wav", "read.channel=1"), as_floats(STEREO)[:, 1])
    assert_same(load(host, "in.wav", "read.channel=mix"), as_floats(STEREO).mean(axis=1))
    assert "has 2" in copy(host, "in.wav", "out.npy", "read.channel=2", status=2).stderr


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_placeholder_length_reads_to_the_end(host, length):
    stream = wav_bytes(STEREO, length=length)
    (host.folder / "in.wav").write_bytes(stream)
    for source in ("-", "in.wav"):
        done = copy(host, source, "out.npy", "read.format=wav", input=stream)
        assert "cut short" not in done.stderr
        assert_same(np.load(host.folder / "out.npy"), as_floats(STEREO))


@pytest.mark.parametrize("source", ["-", "in.wav"])
@pytest.mark.parametrize("error", [-2, 0, 2])
@pytest.mark.parametrize("is_empty", [False, True])
def test_a_length_of_0_is_true_only_before_another_chunk(host, source, error, is_empty):
    """The whole file's length is filled in, exactly or not."""
    rest = struct.pack("<4sI4s4x", b"LIST", 4, b"INFO") if is_empty else STEREO.tobytes()
    body = wav_bytes(STEREO[:0])[8:] + rest
    stream = struct.pack("<4sI", b"RIFF", len(body) + error) + body
    (host.folder / "in.wav").write_bytes(stream)
    expected = STEREO[:0] if is_empty else STEREO
    assert_same(load(host, source, "read.format=wav", input=stream), as_floats(expected))


def test_chunks_after_the_data_are_not_samples(host):
    stream = wav_bytes(STEREO) + struct.pack("<4sI4s", b"LIST", 4, b"INFO")
    assert_same(load(host, "-", "read.format=wav", input=stream), as_floats(STEREO))


def test_a_wav_file_cut_short_gives_what_is_there(host):
    (host.folder / "in.wav").write_bytes(wav_bytes(STEREO)[: 44 + 4 * 100 + 3])
    assert "100 of the 20011" in copy(host, "in.wav", "out.npy").stderr
    assert_same(np.load(host.folder / "out.npy"), as_floats(STEREO[:100]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"This is only some text.", "as audio"),
        (wav_bytes(STEREO[:1])[:30], "cut short"),
        (b"RIFF\0\0\0\0WAVEdata\0\0\0\0", "'fmt' chunk"),
        (wav_bytes(np.zeros((1, 1025), np.int16)), "1024"),
    ],
    ids=range(4),
)
def test_damaged_audio_names_the_cause(host, content, cause):
    (host.folder / "in.wav").write_bytes(content)
    assert cause in copy(host, "in.wav", "out.npy", status=1).stderr


@pytest.mark.parametrize("bits", [16, 24])
def test_samples_are_rounded_to_even_and_clipped(host, bits):
    full = 2 ** (bits - 1)
    edges = [1, -1, 9, -9, np.inf, -np.inf, np.nan, 0.5 / full, 1.5 / full, -2.5 / full]
    samples = np.concatenate([edges, noise(20_001, np.float32) / 2]).astype(np.float32)
    expected = np.clip(
        np.rint(np.nan_to_num(samples.astype(float) * full, posinf=full, neginf=-full)),
        -full,
        full - 1,
    )
    for name in ("out.wav", "out.flac", "out.aiff"):
        save(host, samples, name, "read.rate=44.1k", f"write.bits={bits}")
        assert_same(load(host, name).astype(float) * full, expected)
    rate, stored = wavfile.read(host.folder / "out.wav")
    assert rate == 44_100
    assert_same(as_floats(stored).astype(float) * full, expected)


def test_float_wav_keeps_every_bit(host):
    samples = noise((5_000, 3), np.float32)
    save(host, samples, "out.wav", "read.rate=8k", "write.bits=float")
    assert_same(wavfile.read(host.folder / "out.wav")[1], samples)


@pytest.mark.parametrize("format", ["wav", "flac", "au", "caf", "w64"])
def test_lossless_audio_goes_out_and_in_through_pipes(host, format):
    stream = save(host, STEREO, "-", "read.rate=8k", f"write.format={format}").stdout
    assert_same(load(host, "-", f"read.format={format}", input=stream), as_floats(STEREO))


@pytest.mark.parametrize("format", ["ogg", "opus"])
def test_lossy_audio_keeps_a_tone(host, format):
    tone = 0.5 * np.sin(np.arange(48_000) * 0.05)
    stream = save(host, tone, "-", "read.rate=48k", f"write.format={format}").stdout
    heard = load(host, "-", f"read.format={format}", input=stream)
    assert np.std(heard - tone) < 0.05


def test_compressed_audio_repeats(host):
    save(host, STEREO, "in.flac", "read.rate=8k")
    assert_same(load(host, "in.flac", "read.repeat=2"), np.tile(as_floats(STEREO), (2, 1)))


@pytest.mark.parametrize("name", ["out.wav", "out.flac", "out.ogg"])
def test_audio_with_no_frames_opens(host, name):
    save(host, STEREO[:0], name, "read.rate=8k")
    assert load(host, name).shape == (0, 2)


@pytest.mark.parametrize("format", ["flac", "ogg", "aiff"])
def test_audio_on_standard_input_starts_where_it_stands(host, format):
    save(host, STEREO, f"in.{format}", "read.rate=8k")
    want = load(host, f"in.{format}")
    (host.folder / "both").write_bytes(bytes(77) + (host.folder / f"in.{format}").read_bytes())
    with open(host.folder / "both", "rb", buffering=0) as file:
        file.seek(77)
        assert_same(load(host, "-", f"read.format={format}", stdin=file), want)


@pytest.mark.parametrize("format", ["aiff", "au", "w64", "ogg"])
@pytest.mark.parametrize("tool", ["sox -R -t wav - -t {} -", "ffmpeg -v error -i - -f {} -"])
def test_whole_audio_that_came_through_a_pipe_is_not_called_cut_short(host, tool, format):
    if not shutil.which(tool.split()[0]):
        pytest.skip(f"{tool.split()[0]} is not installed")
    endless = wav_bytes(STEREO, length=0x7FFFFFFF)
    made = subprocess.run(
        tool.format(format).split(), input=endless, capture_output=True, check=True
    )
    (host.folder / f"in.{format}").write_bytes(made.stdout)
    assert "cut short" not in copy(host, f"in.{format}", "out.npy").stderr


def test_ogg_that_ends_between_two_pages_gives_a_warning(host):
    save(host, STEREO, "in.ogg", "read.rate=8k")
    assert "warning" not in copy(host, "in.ogg", "out.npy").stderr
    os.truncate(host.folder / "in.ogg", (host.folder / "in.ogg").read_bytes().rindex(b"OggS"))
    assert "in.ogg is cut short" in copy(host, "in.ogg", "out.npy").stderr


def test_wav_past_4_gib_becomes_rf64(host):
    if "SLIPSTREAM_SLOW" not in os.environ:
        pytest.skip("writes 4 GiB; SLIPSTREAM_SLOW asks for it")
    frames = 2**20 + 1
    config = f"""
        [generate]
        signal = constant
        shape = 1024
        rate = 8k
        frames = {frames}
        [write]
        path = out.wav
        bits = float
    """
    host.run(config)
    try:
        assert wavfile.read(host.folder / "out.wav", mmap=True)[1].shape == (frames, 1024)
    finally:
        (host.folder / "out.wav").unlink()


@pytest.mark.parametrize(
    ("array", "target", "settings", "words"),
    [
        (np.zeros(4), "out.wav", [], "needs a rate"),
        (np.zeros(4, np.uint8), "out.wav", ["read.rate=8k"], "'convert'"),
        (np.zeros((4, 2, 2)), "out.wav", ["read.rate=8k"], "channels"),
        (np.zeros(4), "out.flac", ["read.rate=8k", "write.bits=float"], "floats"),
        (np.zeros(4), "out.opus", ["read.rate=44.1k"], "44100 Hz"),
        (np.zeros(4), "out.flac", ["read.rate=65537"], "'resample'"),
        (np.zeros(4), "out.ogg", ["read.rate=200001"], "200000 Hz"),
        (np.zeros(4), "out.aiff", ["read.rate=1073741824"], "1073741823 Hz"),
        (np.zeros((4, 256)), "out.ogg", ["read.rate=8k"], "255 channels"),
    ],
)
def test_what_audio_cannot_hold_is_refused(host, array, target, settings, words):
    assert words in save(host, array, target, *settings, status=2).stderr


@pytest.mark.parametrize(("offset", "wrong"), [(32, 2), (32, 8), (34, 32)])
def test_one_wrong_size_in_a_wav_header_is_outvoted(host, offset, wrong):
    content = bytearray(wav_bytes(STEREO))
    content[offset] = wrong  # the bytes of a frame, or the bits of a sample
    (host.folder / "in.wav").write_bytes(content)
    assert "they are read as 16 bits" in copy(host, "in.wav", "out.npy").stderr
    assert_same(np.load(host.folder / "out.npy"), as_floats(STEREO))
