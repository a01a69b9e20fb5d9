"""`loop`, against the same loop written with NumPy and SciPy."""

import json

import cv2
import numpy as np
import pytest
from conftest import SCHEDULES
from scipy import ndimage

PORTS = ["x.result", "x.turns", "x.converged"]

# Heron's square root: the body forks, joins and reads an edge from outside.
ROOT = """
[read]
[x]
type = loop
next = mean
tolerance = 1e-6
limit = 50
[quotient]
type = map
from = read, x
expr = x / y
[mean]
type = map
from = x, quotient
expr = (x + y) / 2
"""

COLLATZ = """
[read]
[x]
type = loop
next = step
until = one
limit = 100
[step]
type = map
expr = x % 2 ? 3 * x + 1 : x / 2
[one]
type = map
expr = x == 1
to = u8
"""


def norm(x):
    return np.linalg.norm(np.asarray(x, np.complex128).ravel())


def iterate(first, step, limit, tolerance=-1, until=lambda _: False):
    """What the three ports give for one frame."""
    current = first
    for turn in range(1, limit + 1):
        following = step(current)
        change = norm(np.asarray(following, np.complex128) - current)
        if change <= tolerance * norm(current) or until(following):
            return following, turn, 1
        current = following
    return current, limit, 0


def assert_ports(got, frames, share=0):
    result, turns, converged = map(np.array, zip(*frames, strict=True))
    assert (got[0].dtype, got[1].dtype, got[2].dtype) == (result.dtype, np.int32, np.uint8)
    np.testing.assert_array_equal(got[1], turns)
    np.testing.assert_array_equal(got[2], converged)
    np.testing.assert_allclose(got[0], result, rtol=0, atol=share * np.abs(result).max())


def squares(frames, shape=(), dtype=np.float32):
    rng = np.random.default_rng(1)
    sizes = 10 ** rng.uniform(0, 9, (frames, *[1] * len(shape)))
    return (sizes * rng.uniform(1, 2, (frames, *shape))).astype(dtype)


def roots(values, limit=50):
    return [iterate(a, lambda x, a=a: (x + a / x) / 2, limit, 1e-6) for a in values]


@pytest.mark.parametrize("readback", ["auto", 3])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_frame_takes_its_own_turns_under_every_schedule(slipstream, schedule, readback):
    values = squares(45, (5,))
    flags = ["--schedule", schedule, "--batch", 4, "--depth", 3, "--set", f"x.readback={readback}"]
    seed = ["--seed", 5] if slipstream.device == "sim" else []
    got = slipstream.compute(ROOT, {"read": values}, PORTS, *flags, *seed)
    assert_ports(got, roots(values))
    assert len(set(got[1][:4])) > 1


@pytest.mark.parametrize("shape", [(), (3,), (33,), (512,), (513,), (4097,), (217, 317)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_frames_of_any_size_share_a_batch(slipstream, shape, dtype):
    values = squares(3000 if shape == () else 7, shape, dtype)
    assert_ports(slipstream.compute(ROOT, {"read": values}, PORTS), roots(values))


@pytest.mark.parametrize(
    "setting",
    ["pipeline.fuse=no", "pipeline.batch=1", "x.on=cpu", "x.stream=own", "read.preload=device"],
)
@pytest.mark.parametrize("readback", ["auto", 2])
def test_how_it_is_run_changes_nothing(slipstream, setting, readback):
    values = squares(20, (7,))
    flags = ["--set", "pipeline.batch=3", "--set", setting, "--set", f"x.readback={readback}"]
    assert_ports(slipstream.compute(ROOT, {"read": values}, PORTS, *flags), roots(values))


def test_until_stops_a_frame_and_limit_the_rest(slipstream):
    numbers = np.arange(1, 300)
    wanted = [
        iterate(n, lambda x: 3 * x + 1 if x % 2 else x // 2, 100, until=lambda x: x == 1)
        for n in numbers
    ]
    assert_ports(slipstream.compute(COLLATZ, {"read": numbers}, PORTS, "--batch", 64), wanted)

    unfinished = [frame for frame, (_, _, converged) in enumerate(wanted) if not converged]
    errors = slipstream.run(
        COLLATZ, "-i", "in_read.npy", "-o", "x.turns=t.csv", "--batch", 9
    ).stderr
    assert f"[x] frame {unfinished[0]} and {len(unfinished) - 1} more reached 'limit'" in errors


def test_converging_in_the_last_turn_counts(slipstream):
    values = squares(30)
    limit = int(np.median([turns for _, turns, _ in roots(values)]))
    got = slipstream.compute(ROOT, {"read": values}, PORTS, "--set", f"x.limit={limit}")
    assert_ports(got, roots(values, limit))
    assert set(got[2][got[1] == limit]) == {0, 1}


@pytest.mark.parametrize("size", [4, 9000])
def test_a_nan_stops_its_own_frame_with_a_warning(slipstream, size):
    values = squares(5, (size,))
    values[3, -1] = 0
    result, turns, converged = slipstream.compute(ROOT, {"read": values}, PORTS)
    assert (list(converged), turns[3]) == ([1, 1, 1, 0, 1], 1)
    assert list(np.flatnonzero(np.isnan(result))) == [4 * size - 1]
    errors = slipstream.run(ROOT, "-i", "in_read.npy", "-o", "x.turns=t.csv").stderr
    assert "[x] frame 3 met a NaN" in errors
    assert "'limit'" not in errors


def test_infinity_is_no_convergence(slipstream):
    config = "[read]\n[x]\ntype=loop\nnext=map\ntolerance=0.5\nlimit=4\n[map]\nexpr=-x\n"
    _, turns, converged = slipstream.compute(config, {"read": np.float32([np.inf, 0])}, PORTS)
    assert (list(turns), list(converged)) == ([4, 1], [0, 1])


def test_large_integers_are_compared_exactly(slipstream):
    config = "[read]\n[x]\ntype=loop\nnext=map\ntolerance=0\nlimit=99\n[map]\nexpr=x-(x%8!=0)\n"
    result, turns, _ = slipstream.compute(config, {"read": 2**62 + np.arange(8)}, PORTS)
    assert (list(result), list(turns)) == ([2**62] * 8, list(range(1, 9)))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32])
def test_one_element_keeps_a_large_frame_running(slipstream, dtype):
    config = "[read]\n[x]\ntype=loop\nnext=map\ntolerance=0\nlimit=99\n[map]\nexpr=x-(x>3)\n"
    frames = np.full((4, 10007), 3, dtype)
    frames[[0, 1, 3], [0, 4096, -1]] = [5, 9, 7]
    result, turns, _ = slipstream.compute(config, {"read": frames}, PORTS)
    assert list(turns) == [3, 7, 1, 5]
    assert (result == 3).all()


@pytest.mark.parametrize("length", [100, 256])
@pytest.mark.parametrize("fuse", ["yes", "no"])
def test_a_body_may_hold_fft(slipstream, length, fuse):
    config = """
        [read]
        [x]
        type = loop
        next = back
        tolerance = 0.01
        limit = 40
        [fft]
        [damp]
        type = map
        expr = i < 4 ? x : sl_cscale(x, 0.5f)
        [back]
        type = fft
        inverse = yes
    """
    rng = np.random.default_rng(2)
    signals = rng.normal(size=(7, 2 * length)).astype(np.float32).view(np.complex64)
    signals += np.float32(2) ** np.arange(7, dtype=np.float32)[:, None]
    gain = np.where(np.arange(length) < 4, 1, 0.5)

    def step(x):
        return np.fft.ifft(np.fft.fft(x) * gain).astype(np.complex64)

    flags = ["--batch", 3, "--set", f"pipeline.fuse={fuse}"]
    got = slipstream.compute(config, {"read": signals}, PORTS, *flags)
    assert_ports(got, [iterate(x, step, 40, 0.01) for x in signals], 1e-5)


def test_until_may_come_from_a_reduction_in_the_body(slipstream):
    config = """
        [read]
        [x]
        type = loop
        next = convolve
        until = flat
        limit = 500
        [convolve]
        sigma = 1
        [max]
        over = frame
        [flat]
        type = map
        expr = x < 0.1f
    """
    spikes = np.zeros((4, 40, 50), np.float32)
    spikes[:, 20, 20] = [1, 9, 3, 27]
    wanted = [
        iterate(x, lambda x: ndimage.gaussian_filter(x, 1), 500, until=lambda x: x.max() < 0.1)
        for x in spikes
    ]
    assert_ports(slipstream.compute(config, {"read": spikes}, PORTS), wanted, 1e-5)


def test_a_body_that_needs_its_position_is_issued_a_few_turns_at_a_time(slipstream):
    config = """
        [read]
        rate = 1000
        [x]
        type = loop
        next = shift
        until = behind
        limit = 30
        [shift]
        by = 0.37
        [behind]
        type = map
        expr = x.re < 0
        to = u8
    """
    ones = np.ones(200, np.complex64)
    wanted = [
        iterate(x, lambda x, w=w: np.complex64(x * w), 30, until=lambda x: x.real < 0)
        for x, w in zip(ones, np.exp(2j * np.pi * 0.37e-3 * np.arange(200)), strict=True)
    ]
    assert_ports(slipstream.compute(config, {"read": ones}, PORTS, "--batch", 64), wanted, 1e-5)
    plan = slipstream.call("check", "job.ini", "-i", "in_read.npy", "-o", "x.turns=t.csv").stdout
    assert b"a few turns at a time" in plan


@pytest.mark.parametrize("schedule", ["slots", "threads"])
def test_on_reserved_multiprocessors_the_host_issues_the_turns(slipstream, schedule):
    values = squares(20, (7,))
    flags = ["--set", "pipeline.sms=8", "--schedule", schedule, "--batch", 3]
    assert_ports(slipstream.compute(ROOT, {"read": values}, PORTS, *flags), roots(values))
    flags += ["-i", "in_read.npy", "-o", "x.turns=t.csv", "--device", slipstream.device]
    plan = slipstream.call("check", "job.ini", *flags).stdout
    assert (b"a few turns at a time" in plan) == (slipstream.device != "cpu")


def test_many_files_have_their_own_turns_and_the_warning_names_one(slipstream):
    for name, numbers in {"a": [6, 7], "b": [], "c": [8, 27, 9]}.items():
        np.save(slipstream.folder / f"{name}.npy", np.int32(numbers))
    errors = slipstream.run(COLLATZ, "-i", "?.npy", "-o", "x.turns=turns-{name}").stderr
    turns = [list(np.load(slipstream.folder / f"turns-{name}.npy")) for name in "abc"]
    assert turns == [[8, 16], [], [3, 100, 19]]
    assert "[x] frame 1 of c.npy reached 'limit'" in errors


def test_one_loop_may_follow_another_and_a_carry(slipstream):
    config = """
        [y]
        type = loop
        from = x.turns
        next = add
        until = full
        limit = 1000
        [add]
        type = map
        expr = x + 3
        [full]
        type = map
        from = add, x.result
        expr = x > y
    """ + ROOT.replace("[read]", "[samples]\ntype = read\n[read]\ntype = diff")
    samples = np.cumsum(np.arange(1, 40, dtype=np.float32) ** 3)
    flags = ["--batch", 5]
    root, before, after = slipstream.compute(
        config, {"samples": samples}, [*PORTS[:2], "y.result"], *flags
    )
    np.testing.assert_allclose(root[1:], np.sqrt(np.diff(samples)), 1e-6)
    steps = np.maximum(1, (root[1:] - before[1:]) // 3 + 1)
    np.testing.assert_array_equal(after[1:], before[1:] + 3 * steps)


CHASE = """
[read]
[table]
type = read
repeat = forever
[x]
type = loop
from = read
next = lookup
until = ended
limit = 20
[lookup]
from = x, table
[ended]
type = map
expr = x < 0
"""


def test_a_stopped_frame_never_takes_its_last_value_through_the_body(slipstream):
    inputs = {"read": np.int32([3, 0, 2, 1]), "table": np.int32([[1, 2, 3, -1]])}
    _, turns, _ = slipstream.compute(CHASE, inputs, PORTS)
    assert list(turns) == [1, 4, 2, 3]


@pytest.mark.parametrize("readback", ["auto", 1])
def test_bad_data_in_the_body_names_its_node_and_frame(slipstream, readback):
    np.save(slipstream.folder / "a.npy", np.int32([0] * 4100 + [1, 0]))
    np.save(slipstream.folder / "b.npy", np.int32([[-1, 2, 9]]))
    flags = ["-i", "read=a.npy", "-i", "table=b.npy", "-o", "x.turns=t.npy", "--batch", 3000]
    done = slipstream.run(CHASE, *flags, "--set", f"x.readback={readback}", status=1)
    assert "[lookup] frame 4100: " in done.stderr


def richardson_lucy(picture):
    seen = picture.astype(np.float32)

    def step(x):
        ratio = seen / (ndimage.gaussian_filter(x, 2) + np.float32(1e-6))
        return x * ndimage.gaussian_filter(ratio, 2)

    return iterate(seen, step, 200, 1e-3)


def deblur(slipstream, picture):
    config = slipstream.root / "configs" / "deblur.ini"
    slipstream.run(config, "-i", picture, "-o", "sharp.png", "-o", "estimate.turns=turns.csv")
    header, row = (slipstream.folder / "turns.csv").read_text().split()
    assert header == "frame,value"
    return cv2.imread(str(slipstream.folder / "sharp.png"), cv2.IMREAD_UNCHANGED), int(row[2:])


def test_deblur_sharpens_the_clock_in_eight_turns(slipstream, data):
    path = data / "image" / "clock_motion.png"
    sharp, turns = deblur(slipstream, path)
    assert (turns, sharp.shape, round(sharp.mean(), 3)) == (8, (300, 400), 146.330)
    wanted, _, _ = richardson_lucy(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
    assert np.abs(sharp - wanted.clip(0, 255)).max() < 0.501


def test_deblur_sharpens_the_camera(slipstream, data):
    sharp, turns = deblur(slipstream, data / "image" / "camera.png")
    assert turns in (164, 165)
    assert sharp.mean() == pytest.approx(125.22, abs=0.01)


def test_deblur_gives_each_picture_of_a_batch_its_own_turns(slipstream):
    noise = np.random.default_rng(3).uniform(0, 255, (70, 90))
    pictures = np.uint8([ndimage.gaussian_filter(noise, sigma) for sigma in (9, 2, 3, 2.5)])
    config = slipstream.root / "configs" / "deblur.ini"
    ports = [port.replace("x.", "estimate.") for port in PORTS]
    got = slipstream.compute(config, {"read": pictures}, ports, "-o", "u8.npy", "--batch", 4)
    assert_ports(got, list(map(richardson_lucy, pictures)), 1e-5)
    assert len(set(got[1])) == 4


def test_jacobi_finds_the_straight_line_between_two_edges(slipstream):
    plates = np.full((2, 9, 21), np.nan)
    plates[0, :, 0], plates[0, :, -1] = 0, 100
    plates[1, 0], plates[1, -1] = 20, 60
    config = slipstream.root / "configs" / "jacobi.ini"
    ports = ["heat.result", "heat.turns", "heat.converged"]
    heat, turns, converged = slipstream.compute(config, {"read": plates}, ports, "-o", "all.npy")
    np.testing.assert_allclose(heat[0], np.tile(np.linspace(0, 100, 21), (9, 1)), atol=0.05)
    np.testing.assert_allclose(heat[1].T, np.tile(np.linspace(20, 60, 9), (21, 1)), atol=0.05)
    assert converged.all()
    assert turns[0] > 2 * turns[1]


def test_verify_compares_the_loop_and_each_node_of_its_body(slipstream):
    np.save(slipstream.folder / "in.npy", squares(9, (40,)))
    flags = ["-i", "in.npy", "-o", "x.result=out.npy", "--device", slipstream.device]
    lines = slipstream.call("verify", slipstream.config(ROOT), *flags).stdout.decode().splitlines()
    assert [line.split()[1] for line in lines if line.startswith("ok")] == ["x", "quotient", "mean"]


def test_check_shows_the_fused_body(host):
    np.save(host.folder / "in.npy", squares(9, (40,)))
    command = [
        "check",
        host.config(ROOT),
        "-i",
        "in.npy",
        "-o",
        "x.result=y.npy",
        "--device",
        "sim",
    ]
    text = host.call(*command).stdout.decode()
    assert "Loop [x]: the device repeats these nodes" in text
    assert "quotient+mean" in text
    plan = json.loads(host.call(*command, "--json").stdout)
    assert [node["name"] for node in plan["nodes"][1]["body"]] == ["quotient+mean"]
    assert [op["name"] for op in plan["ops"] if op["action"] == "node"] == ["x"]
    assert b"repeats quotient+mean" in host.call(*command, "--dot").stdout
    assert b"x / y" in host.call(*command, "--source").stdout


def loop_around(body, options="tolerance = 0.1", reader="x.result"):
    start = "[generate]\nshape = 8\nframes = 4\n[x]\ntype = loop\nlimit = 9\n"
    return f"{start}{options}\n{body}\n[discard]\nfrom = {reader}\n"


NEXT = "next = b\ntolerance = 0.1"
COPY = "[b]\ntype = convert"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("type = diff", "needs a carry"),
        ("type = window\nsize = 4", "needs a carry"),
        ("type = mean\nover = 2", "keeps state"),
        ("type = scan\nalong = time", "keeps state"),
        ("type = compact", "makes a list"),
    ],
)
def test_a_carry_state_or_list_in_the_body_is_refused_by_node(host, body, reason):
    errors = host.run(loop_around(f"[a]\n{body}\n{COPY}", NEXT), status=2).stderr
    assert "job.ini:9: [a] cannot be in the body of the loop [x], since it " in errors
    assert reason in errors


MANY = "[m0]\ntype = convert\n" + "".join(
    f"[o{n}]\ntype = convert\nfrom = generate\n[m{n}]\ntype=map\nexpr=y\nfrom = m{n - 1}, o{n}\n"
    for n in range(1, 9)
)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (loop_around(COPY), "[x] needs 'next'"),
        (loop_around(COPY, "next = b"), "[x] needs 'tolerance' or 'until'"),
        (loop_around(COPY, "next = bb\ntolerance = 1"), "unknown node 'bb'"),
        (loop_around(COPY, "next = b\ntolerance = -1"), "tolerance"),
        (loop_around(COPY, "next = generate\ntolerance = 1"), "computed from 'x'"),
        (loop_around(COPY, "next = x\ntolerance = 1"), "computed from 'x'"),
        (loop_around(COPY, "next = discard\ntolerance = 1"), "is a sink"),
        (loop_around(COPY, "next = b\nuntil = b"), "one real number a frame"),
        (loop_around(COPY, "next = b\nuntil = x.turns"), "is in a cycle"),
        (loop_around(f"{COPY}\nto = f64", NEXT), "makes f64 [8], but the loop starts from f32 [8]"),
        (loop_around(f"{COPY}\non = cpu", NEXT), "put 'on = cpu' in [x]"),
        (loop_around(f"{COPY}\nstream = s", NEXT), "put 'stream' in [x]"),
        (loop_around(COPY, NEXT, "b"), "[discard] reads 'b', which exists only inside"),
        (loop_around(COPY, NEXT, "x"), "use 'x.result'"),
        (loop_around(COPY, NEXT, "generate"), "-o x.result=PATH"),
        (loop_around("[b]\ntype = map\nexpr = x\nfrom = x, x.result", NEXT), "is in a cycle"),
        (loop_around(MANY + COPY, NEXT), "7 edges from outside at most"),
        (
            loop_around(
                "[y]\ntype = loop\nnext = a\nlimit = 2\ntolerance = 1\n[a]\ntype = convert\n"
                f"{COPY}\nfrom = y.result",
                NEXT,
            ),
            "[y] depends on the inside of the loop [x], and loops do not nest",
        ),
        (
            loop_around(f"{COPY}\n[y]\ntype = loop\nfrom = x.result\nlimit = 2\n{NEXT}", NEXT),
            "'b' is in the body of another loop",
        ),
        (
            "[generate]\n[a]\ntype = loop\nnext = ab\nlimit = 2\ntolerance = 1\n"
            "[ab]\ntype = convert\n"
            "[b]\ntype = loop\nfrom = a.result\nnext = bb\nlimit = 2\nuntil = a\n"
            "[bb]\ntype = convert\n[discard]\nfrom = b.result\n",
            "'a' exists only inside that loop; use 'a.result'",
        ),
    ],
    ids=lambda value: "config" if "\n" in value else value,
)
def test_a_wrong_loop_is_refused(host, config, message):
    assert message in host.run(config, status=2).stderr


def test_no_code_looks_into_the_body(host):
    errors = host.run(loop_around("[b]\ntype = map\nexpr = x", NEXT), "--no-code", status=2).stderr
    assert "[b] 'map' runs code" in errors
