"""`map` and `kernel`: their results, and what happens when the code is wrong."""

import os

import cv2
import numpy as np
import pytest

X, Y = np.random.default_rng(11).normal(0, 100, (2, 61, 5, 67)).astype("f4")
INDEX = np.arange(5 * 67).reshape(5, 67)


def mapped(slipstream, expr, *inputs, to=None):
    names = "abcd"[: len(inputs)]
    config = "".join(f"[{name}]\ntype = read\n" for name in names)
    config += f"[map]\nfrom = {', '.join(names)}\nexpr = {expr}\n" + (f"to = {to}\n" if to else "")
    arrays = dict(zip(names, inputs, strict=True))
    return slipstream.compute(config, arrays, ["map"], "--batch", 25)[0]


def test_arithmetic_is_exact_and_scalars_broadcast(slipstream):
    gain, bias = Y[:, 0, 0].copy(), np.random.default_rng(11).integers(0, 9, (61, 1), "u1")
    got = mapped(slipstream, "x * y + z / 3 - w + (float)i", gain, X, Y, bias)
    expected = gain[:, None, None] * X + Y / np.float32(3) - bias[:, None] + INDEX.astype("f4")
    np.testing.assert_array_equal(got, expected)


def test_the_names_of_math_h_mean_the_same_on_every_device(slipstream):
    expr = "sqrt(abs(x)) + pow(y, 2) / 1e4 + fmin(x, 1) + sqrt(i) + atan2(y, M_PI) + max(x, 0)"
    x, y = X.astype("f8"), Y.astype("f8")
    expected = abs(x) ** 0.5 + y**2 / 1e4 + np.minimum(x, 1) + INDEX**0.5
    expected += np.arctan2(y, np.pi) + np.maximum(x, 0)
    np.testing.assert_allclose(mapped(slipstream, expr, X, Y), expected, 1e-5, 1e-4)


def test_the_rarer_names_of_math_h_and_stdint_h(slipstream):
    expr = "abs(i) + abs((uint_least32_t)i) + lround(i) + ldexp(i, 2) + fma(i, 2, UINT8_C(1))"
    expr += (
        " + CHAR_BIT * isnormal(x) + 100 * isunordered(x, 1.) + 200 * (fpclassify(x) == FP_ZERO)"
    )
    x = np.array([[1, 0, 1e-40, np.nan, np.inf]], "f4")
    assert mapped(slipstream, expr, x).tolist() == [[9, 210, 19, 128, 37]]


@pytest.mark.parametrize("to", ["u8", "i16", "i32", "u64"])
def test_a_float_is_cut_and_saturates_into_an_integer(slipstream, to):
    limits = np.iinfo(to[0] + str(int(to[1:]) // 8))
    x = np.array([2.9, -2.9, 1e30, -1e30, np.inf, -np.inf, np.nan, 127.5], "f4")
    ends = [limits.max, limits.min]
    assert mapped(slipstream, "x", x, to=to).tolist() == [2, max(-2, limits.min), *ends * 2, 0, 127]


def test_an_integer_wraps_as_in_c(slipstream):
    x = np.array([1, 100, 200], "u1")
    assert mapped(slipstream, "x * 2", x).tolist() == [2, 200, 144]


def test_complex_helpers(slipstream):
    a, b = (X + 1j * Y).astype("c8"), (Y - 3j * X[::-1]).astype("c8")
    expr = (
        "sl_cadd(sl_cmul(x, sl_conj(y)), sl_csub(sl_cscale(sl_cdiv(x, y), 9e3f), sl_complex(1, 2)))"
    )
    expected = a * b.conj() + a / b * 9e3 - (1 + 2j)
    np.testing.assert_allclose(mapped(slipstream, expr, a, b), expected, 1e-5, 0.1)
    turned = mapped(slipstream, "sl_cpolar(sl_cnorm(x) / sl_cabs(x), -sl_carg(x))", a)
    np.testing.assert_allclose(turned, a.conj(), 1e-5)
    np.testing.assert_array_equal(mapped(slipstream, "x.im", a), Y + 0j)


def test_a_complex_product_is_never_fused_with_its_sums(slipstream):
    x, y = (X + 1j * Y).astype("c8"), (Y - 3j * X).astype("c8")
    got = mapped(slipstream, "sl_cmul(x, y)", x, y)
    np.testing.assert_array_equal(got.real, x.real * y.real - x.imag * y.imag)
    np.testing.assert_array_equal(got.imag, x.real * y.imag + x.imag * y.real)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_a_mask_times_a_spectrum_is_still_a_spectrum(slipstream, dtype):
    x = np.random.default_rng(1).normal(size=(5, 64)).astype(dtype)
    mask = np.full((5, 64 if dtype == "c8" else 33), 2, "f4")
    config = "[mask]\ntype = read\n[read]\n[fft]\nshift = yes\n"
    config += "[map]\nfrom = mask, fft\nexpr = sl_cscale(y, x)\nto = cf32\n"
    config += "[back]\ntype = fft\ninverse = yes\n"
    (y,) = slipstream.compute(config, {"read": x, "mask": mask}, ["back"])
    np.testing.assert_allclose(y, 2 * x, atol=1e-5, strict=True)


def test_the_sobel_of_the_manual_equals_opencv(slipstream):
    pictures = np.random.default_rng(11).integers(0, 256, (5, 217, 317), "u1")
    config = slipstream.root / "configs/sobel.ini"
    edges, _ = slipstream.compute(config, {"read": pictures}, ["edges", "write"])
    for picture, got in zip(pictures, edges, strict=True):
        across, down = (
            cv2.Sobel(picture, cv2.CV_32F, *order, borderType=cv2.BORDER_REPLICATE)
            for order in ((1, 0), (0, 1))
        )
        np.testing.assert_array_equal(got, np.sqrt(across**2 + down**2))


COLUMN_SUMS = """#include <math.h>
#include <stdint.h>
static int min(int a, int b) { return a < b ? a : b; }
double kernel(const float *restrict x, const uint8_t *rows, size_t i)
{
    double sum = START;
    for (int y = 0; y < min(rows[0], SL_HEIGHT); y++)
        sum += x[y * SL_WIDTH + i];
    return sum * SIGN;
}
"""


@pytest.mark.parametrize("saved", ["clean", "windows"])
def test_a_kernel_takes_two_inputs_defines_and_its_own_shape(slipstream, saved):
    text = COLUMN_SUMS if saved == "clean" else "\ufeff" + COLUMN_SUMS.replace("\n", "\r\n")
    (slipstream.folder / "sub folder").mkdir()
    (slipstream.folder / "sub folder/$(my) 'sums'.c").write_bytes(text.encode())
    config = slipstream.folder / "sub folder/job.ini"
    config.write_text(
        "[x]\ntype = read\n[rows]\ntype = read\n[kernel]\nfrom = x, rows\n"
        "source = $(my) 'sums'.c\ndefine = START = fmax(1., 2.), SIGN\nto = f64\nshape = 67\n"
    )
    rows = np.random.default_rng(11).integers(0, 8, 61, "u1")
    (got,) = slipstream.compute(config, {"x": X, "rows": rows}, ["kernel"], "--batch", 7)
    expected = [
        2 + frame[:count].sum(axis=0, dtype="f8") for frame, count in zip(X, rows, strict=True)
    ]
    np.testing.assert_allclose(got, expected, 1e-12)


def test_the_macros_of_a_kernel_do_not_reach_the_nodes_fused_with_it(slipstream):
    (slipstream.folder / "k.c").write_text(
        "#undef floor\n#define floor(v) ((int)(v))\n"
        "float kernel(const float *in, size_t i) { return in[i] + floor(in[i]); }"
    )
    config = "[read]\n[kernel]\nsource = k.c\n[map]\nexpr = floor(x)"
    (got,) = slipstream.compute(config, {"read": np.array([-1.5, -0.5, 1.5], "f4")}, ["map"])
    assert got.tolist() == [-3, -1, 2]


def test_a_define_reaches_only_its_own_file_and_inline_needs_no_static(slipstream):
    (slipstream.folder / "k.c").write_text(
        "inline int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }\n"
        "int kernel(const int *in, size_t i) { return fibonacci(in[i]) * frame + value + x; }"
    )
    config = "[read]\n[kernel]\nsource = k.c\ndefine = frame=2, value=3, x=4\n[map]\nexpr = -x"
    (got,) = slipstream.compute(config, {"read": np.array([1, 10, 20], "i4")}, ["map"])
    assert got.tolist() == [-9, -117, -13537]


SOURCE = "[generate]\nto = i32\nshape = 8\nframes = 100\n"
SINK = "[write]\npath = out.npy\n"


@pytest.mark.parametrize(
    "node, text, place, words",
    [
        ("[map]\nexpr = x + gain", "", "job.ini:7: [map]", "gain"),
        ("[map]\nexpr = (x + 1", "", "job.ini:7: [map]", "expected"),
        ("[map]\nexpr = x + y", "", "job.ini:7: [map]", "y"),
        (
            "[kernel]\nsource = k.c",
            "\n\nint kernel(const int *x, size_t i)\n{ return z; }",
            "k.c:4: [kernel]",
            "z",
        ),
        (
            "[kernel]\nsource = k.c",
            "int kernel(const float *x, size_t i) { return 1; }",
            "job.ini:7: [kernel]",
            "int32_t kernel(const int32_t *x, size_t i)",
        ),
        (
            "[kernel]\nsource = k.c",
            "int kernel(const uint32_t *x, size_t i) { return 1; }",
            "job.ini:7: [kernel]",
            "must define",
        ),
        (
            "[kernel]\nsource = k.c",
            "int kernel(int32_t *x, size_t i) { return x[i]++; }",
            "job.ini:7: [kernel]",
            "must define",
        ),
        (
            "[kernel]\nsource = k.c",
            "int other(void) { return 1; }",
            "job.ini:7: [kernel]",
            "must define",
        ),
        ("[kernel]\nsource = gone.c", "", "job.ini:7: [kernel]", "cannot read 'gone.c'"),
        ("[kernel]\nsource = k.c\ndefine = A B", "", "job.ini:8: [kernel]", "A=1, B=2"),
    ],
)
def test_an_error_points_at_the_users_own_line(slipstream, node, text, place, words):
    (slipstream.folder / "k.c").write_text(text)
    config = slipstream.config(f"{SOURCE}[convert]\n{node}\n{SINK}")
    for command in ("check", "run"):
        flags = ["--device", slipstream.device, "--set", "convert.to=i32"]
        message = slipstream.call(command, config, *flags, status=2).stderr
        assert message.startswith(place) and words in message and "user-text" not in message
    assert not (slipstream.folder / "out.npy").exists()


def test_an_error_in_an_expression_from_a_flag_names_the_flag(host):
    done = host.run(f"{SOURCE}[map]\nexpr = x\n{SINK}", "--set", "map.expr=x +", status=2)
    assert done.stderr.startswith("--set: [map] expected")


def test_inputs_of_different_shapes_are_refused(host):
    config = f"{SOURCE}[b]\ntype = generate\nshape = 9\n[map]\nfrom = generate, b\nexpr = x\n{SINK}"
    assert "i32 [8] and f32 [9]" in host.run(config, status=2).stderr


@pytest.mark.parametrize("node", ["[map]\nexpr = x", "[kernel]\nsource = /dev/zero"])
@pytest.mark.parametrize("command", ["run", "check", "verify", "compare"])
def test_no_code_refuses_before_anything_is_read(host, node, command):
    done = host.call(command, host.config(f"{SOURCE}{node}\n{SINK}"), "--no-code", status=2)
    assert "job.ini:5:" in done.stderr and "--no-code" in done.stderr


def test_no_code_leaves_built_in_stages_alone(host):
    host.run(f"{SOURCE}[convert]\n[power]\n{SINK}", "--no-code")
    assert np.load(host.folder / "out.npy").shape == (100, 8)


def test_without_a_compiler_map_says_what_to_install(host):
    environment = {**os.environ, "SLIPSTREAM_CC": "no-such-cc"}
    done = host.run(f"{SOURCE}[map]\nexpr = x\n{SINK}", status=1, env=environment)
    assert "[map] needs a C compiler" in done.stderr and "install gcc" in done.stderr


def test_a_wild_address_ends_the_run_and_names_the_node(slipstream):
    np.save(slipstream.folder / "in.npy", (np.arange(4000) >= 3001).astype("i4"))
    wild = "int kernel(const int *x, size_t i) { return x[(long)x[0] << 44]; }"
    (slipstream.folder / "k.c").write_text(wild)
    config = f"[read]\npath = in.npy\n[wild]\ntype = kernel\nsource = k.c\n{SINK}"
    done = slipstream.run(config, "--batch", 1000, "--depth", 1, status=1)
    assert "job.ini:3: [wild]" in done.stderr and "address" in done.stderr
    assert np.load(slipstream.folder / "out.npy").tolist() == [0] * 3000


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 traps on it")
@pytest.mark.parametrize(
    "expr", ["7 / x", "x ? 7 : (__builtin_trap(), 0)"], ids=["met", "foreseen"]
)
def test_a_division_by_zero_on_the_cpu_names_the_frame(host, expr):
    np.save(host.folder / "in.npy", np.arange(-1234, 50, dtype="i4"))
    done = host.run(f"[read]\npath = in.npy\n[map]\nexpr = {expr}\n{SINK}", status=1)
    assert "[map] frame 1234: its code" in done.stderr and "an integer by zero" in done.stderr


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 traps on it")
@pytest.mark.parametrize("before", ["x", "7 / (int)(3 - x)"], ids=["after", "before"])
def test_a_crash_on_either_side_of_a_fused_fft_names_the_first_frame_at_fault(host, before):
    x = np.full((700, 256), 2, "f4")
    x[423] = 0 if before == "x" else 3
    np.save(host.folder / "in.npy", x)
    config = f"""[read]\npath = in.npy\n[a]\ntype = map\nexpr = {before}\nto = f32\n[fft]
                 [b]\ntype = map\nexpr = 100 / (int)(i ? 1 : x.re)\nto = i32
                 [sum]\nover = 7\n{SINK}"""
    assert "frame 423: its code" in host.run(config, "--batch", 350, status=1).stderr


def test_an_array_too_large_for_the_stack_of_the_cpu_names_the_node(host):
    (host.folder / "k.c").write_text(
        "int kernel(const int *x, size_t i)\n"
        "{ volatile int a[1 << 28]; return a[x[i] & 0xfffffff]; }"
    )
    done = host.run(f"{SOURCE}[kernel]\nsource = k.c\n{SINK}", status=1)
    assert "[kernel] frame 0: its code" in done.stderr and "stack" in done.stderr


def test_an_output_may_not_replace_the_source(host):
    (host.folder / "k.c").write_text("int kernel(const int *x, size_t i) { return x[i]; }")
    host.run(f"{SOURCE}[kernel]\nsource = k.c\n[write]\npath = k.c\nformat = u8\n", status=2)
    assert "kernel" in (host.folder / "k.c").read_text()
