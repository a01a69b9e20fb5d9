"""`load`: the sample plugin's values, and each reason to refuse a plugin."""

import json
import os
import shutil

import numpy as np
import pytest
from plugins import SAMPLE, build_adder, held, softened

COUNTS = np.arange(100, dtype=np.int32)


def loading(plugins, nodes="[add]"):
    return f"[pipeline]\nload = {plugins}\n[read]\n{nodes}\n"


def refusal(host, plugins="./a.so", *flags):
    np.save(host.folder / "x.npy", COUNTS)
    return host.run(loading(plugins, "[add]\n[discard]"), "-i", "x.npy", *flags, status=2).stderr


@pytest.mark.parametrize("schedule", ["slots", "stages", "graph"])
@pytest.mark.parametrize("batch", [1, 7, "auto"])
def test_the_sample_keeps_its_state_across_batches(slipstream, batch, schedule):
    x = np.random.default_rng(1).normal(size=(50, 3, 101)).astype(np.float32)
    config = loading(SAMPLE, "[hold]\ndecay = 0.9")
    flags = ["--batch", batch, "--schedule", schedule]
    (got,) = slipstream.compute(config, {"read": x}, ["hold"], *flags)
    np.testing.assert_array_equal(got, held(x, 0.9))


@pytest.mark.parametrize(("fuse", "node"), [("yes", "power+soften+db"), ("no", "soften")])
def test_the_sample_s_element_function_fuses(slipstream, fuse, node):
    x = np.random.default_rng(2).normal(size=(20, 33)).astype(np.float32)
    config = loading(f"{SAMPLE}\nfuse = {fuse}", "[power]\n[soften]\nlimit = 2\n[db]")
    (got,) = slipstream.compute(config, {"read": x}, ["db"])
    np.testing.assert_allclose(got, 10 * np.log10(softened(x * x, 2)), atol=1e-4)
    flags = ["--device", slipstream.device, "-i", "in_read.npy", "-o", "db=y.npy", "--json"]
    plan = json.loads(slipstream.call("check", "job.ini", *flags).stdout)
    assert node in [each["name"] for each in plan["nodes"]]


def test_verify_checks_a_plugin_s_kernel(slipstream):
    np.save(slipstream.folder / "x.npy", np.random.default_rng(3).random((99, 700), np.float32))
    config = slipstream.config(loading(SAMPLE, "[hold]\ndecay = 0.5\n[discard]"))
    done = slipstream.call("verify", config, "--device", slipstream.device, "-i", "x.npy")
    assert b"hold" in done.stdout


def test_stages_with_no_kernel_run_anywhere_and_keep_their_own_functions(slipstream):
    build_adder(slipstream.folder / "a.so", "one", 1)
    build_adder(slipstream.folder / "b, c.so", "ten", 10)
    config = loading('a.so, "b, c.so"', "[one]\n[map]\nexpr = 2 * x\n[TEN]")
    (got,) = slipstream.compute(config, {"read": COUNTS}, ["TEN"], "--batch", 7)
    np.testing.assert_array_equal(got, 2 * (COUNTS + 1) + 10)


def test_a_lone_plugin_may_have_a_comma_in_its_name(host):
    build_adder(host.folder / "b, c.so")
    (got,) = host.compute(loading('"b, c.so"'), {"read": COUNTS}, ["add"])
    np.testing.assert_array_equal(got, COUNTS + 1)


def test_a_loop_may_hold_a_stage_with_no_kernel(slipstream):
    build_adder(slipstream.folder / "a.so")
    config = loading("a.so", "[loop]\nnext = add\nlimit = 5\ntolerance = 0\n[add]")
    (got,) = slipstream.compute(config, {"read": COUNTS}, ["loop.result"])
    np.testing.assert_array_equal(got, COUNTS + 5)


def two_configs(host, second_loads):
    np.save(host.folder / "x.npy", COUNTS)
    for name, amount in (("a", 1), ("b", 10)):
        (host.folder / name).mkdir()
        build_adder(host.folder / name / "mine.so", amount=amount)
        head = "[pipeline]\nload = ./mine.so\n" if name == "a" or second_loads else ""
        nodes = f"[read]\npath = x.npy\n[add]\n[write]\npath = {name}.npy\n"
        (host.folder / name / f"{name}.ini").write_text(head + nodes)
    return "run", "a/a.ini", "b/b.ini", "--device", "cpu"


def test_two_configs_each_get_the_stage_that_lies_beside_them(host):
    host.call(*two_configs(host, second_loads=True))
    np.testing.assert_array_equal(np.load(host.folder / "a.npy"), COUNTS + 1)
    np.testing.assert_array_equal(np.load(host.folder / "b.npy"), COUNTS + 10)


def test_a_config_does_not_see_the_stages_of_another(host):
    errors = host.call(*two_configs(host, second_loads=False), status=2).stderr
    assert "b.ini:3: [add] unknown stage 'add'" in errors


def table(member, kind, rows):
    """A member of a stage, with that many named rows."""
    names = "".join(f'{{"n{row}"}}, ' for row in range(rows))
    return f".{member} = (const {kind}[]){{{names}{{0}}}}"


def fusing(fusion, members=""):
    return {
        "before": "static void write(const sl_node *node, sl_code *code) {}\n"
        'static const char *never(const sl_node *node, const sl_rows *rows) { return "no"; }',
        "members": f".fusion = &(const sl_fusion){{{fusion}, .write = write}}, {members}",
    }


def described(version="SL_PLUGIN_VERSION", stage="", fusion="", handed=""):
    """SL_PLUGIN, as the headers of another version would have it."""
    return (
        f"const sl_plugin sl_this_plugin = {{{version}, sizeof(sl_stage) {stage}, "
        f"sizeof(sl_fusion) {fusion}, SL_HANDED_BYTES {handed}, "
        "(const sl_stage *[]){&stage, NULL}}"
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"listing": described("99")}, "it is a plugin of version 99"),
        ({"listing": described("0")}, "it is a plugin of version 0"),
        ({"listing": described(stage="+ 8")}, "it was built for a later Slipstream"),
        ({"listing": described(fusion="+ 8")}, "it was built for a later Slipstream"),
        ({"listing": described(handed="+ 8")}, "it was built for a later Slipstream"),
        ({"listing": "int other"}, "it is no plugin"),
        ({"name": "FFT"}, "its stage 'FFT' has the name of a built-in one"),
        ({"name": "pipeline"}, "a stage needs a name"),
        ({"listing": "SL_PLUGIN(&stage, &stage)"}, "its stage 'add' has the name of one in"),
        ({"members": ".shape = NULL"}, "its stage 'add' has no 'shape'"),
        ({"members": ".role = SL_SOURCE"}, "its stage 'add' has no 'read'"),
        ({"members": '.ops = (const sl_op[]){{""}, {0}}'}, "its stage 'add' has no 'ops->cpu'"),
        (fusing("SL_FUSE_CORE"), "its stage 'add' has no 'fusion->rows'"),
        (fusing("SL_FUSE_CLOSER"), "its stage 'add' has no 'fusion->scratch_bytes'"),
        ({"members": table("inputs", "sl_port", 9)}, "its stage 'add' may have at most 8 inputs"),
        ({"members": table("outputs", "sl_port", 5)}, "its stage 'add' may have at most 4 outputs"),
        (
            {"members": table("options", "sl_option", 97)},
            "its stage 'add' may have at most 96 options",
        ),
        (
            fusing("SL_FUSE_ELEMENT", table("inputs", "sl_port", 5)),
            "its stage 'add' may have at most 4 inputs if it fuses",
        ),
    ],
)
def test_a_plugin_that_does_not_fit_is_refused_by_name(host, changes, message):
    build_adder(host.folder / "a.so", **changes)
    assert f"job.ini:2: [pipeline] cannot load './a.so': {message}" in refusal(host)


def test_a_stage_with_nothing_to_run_is_refused(host):
    build_adder(host.folder / "a.so", members=".ops = NULL")
    assert "[add] its stage has neither 'ops' nor 'fusion'" in refusal(host)


def test_a_stage_that_can_only_fuse_and_will_not_is_refused(host):
    build_adder(host.folder / "a.so", **fusing("SL_FUSE_ELEMENT, never", ".ops = NULL"))
    assert "[add] its stage has no 'ops', and cannot fuse: no" in refusal(host)


def test_a_stage_may_have_96_options(host):
    members = table("options", "sl_option", 96) + ", .options_bytes = 8"
    build_adder(host.folder / "a.so", members=members)
    (got,) = host.compute(loading("a.so"), {"read": COUNTS}, ["add"])
    np.testing.assert_array_equal(got, COUNTS + 1)


def test_two_plugins_with_one_stage_name_are_both_named(host):
    build_adder(host.folder / "a.so")
    shutil.copy(host.folder / "a.so", host.folder / "b.so")
    errors = refusal(host, "a.so, b.so")
    assert "cannot load 'b.so': its stage 'add' has the name of one in 'a.so'" in errors


def test_an_earlier_plugin_is_read_only_as_far_as_it_goes(host):
    """Read whole, this stage would be refused for its `fusion`."""
    build_adder(
        host.folder / "a.so",
        members=".fusion = &(const sl_fusion){0}",
        listing=described(stage="* 0 + offsetof(sl_stage, fusion)"),
    )
    (got,) = host.compute(loading("a.so"), {"read": COUNTS}, ["add"])
    np.testing.assert_array_equal(got, COUNTS + 1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.so", "No such file"),
        ("libm.so.6", "No such file"),
        ("pipe", "it is not a file"),
        (".", "it is not a file"),
        ("x.npy", "invalid ELF header"),
        ("a.so," * 40, "'load' takes at most 32 plugins"),
    ],
)
def test_what_is_no_library_is_refused(host, name, message):
    os.mkfifo(host.folder / "pipe")
    assert message in refusal(host, name)


def test_a_plugin_that_is_cut_short_is_refused(host):
    build_adder(host.folder / "a.so")
    whole = (host.folder / "a.so").read_bytes()
    for size in (10, 5000, len(whole) - 1):
        (host.folder / "a.so").write_bytes(whole[:size])
        assert "cannot load './a.so': " in refusal(host)


def test_no_code_refuses_a_plugin_before_any_of_it_runs(host):
    mark = '__attribute__((constructor)) static void mark(void) { fclose(fopen("ran", "w")); }'
    build_adder(host.folder / "a.so", before=mark)
    assert "job.ini:2: [pipeline] 'load' runs the code" in refusal(host, "a.so", "--no-code")
    assert not (host.folder / "ran").exists()
    host.call("check", "job.ini", "-i", "x.npy")
    assert (host.folder / "ran").exists()


def test_an_output_cannot_replace_a_plugin(host):
    build_adder(host.folder / "a.so")
    before = (host.folder / "a.so").read_bytes()
    assert "[pipeline] reads the same file" in refusal(host, "a.so", "--report", "./a.so")
    assert (host.folder / "a.so").read_bytes() == before


@pytest.mark.parametrize("load", ['"a #1.so"', '"a #1.so", b.so', 'b.so, "a #1.so"'])
def test_tune_prints_the_plugins_as_a_config_would_have_them(host, load):
    build_adder(host.folder / "a #1.so")
    build_adder(host.folder / "b.so", "other")
    np.save(host.folder / "x.npy", COUNTS)
    config = host.config(loading(load, "[add]\n[discard]"))
    done = host.call("tune", config, "-i", "x.npy", "--device", "cpu", "--budget", "1ms")
    assert f"load = {load}" in done.stdout.decode().splitlines()


def test_stages_describes_a_plugin(host):
    assert "the share of a peak" in host.call("stages", SAMPLE).stdout.decode()
    stages = json.loads(host.call("stages", SAMPLE, "--json").stdout)
    assert [stage["name"] for stage in stages] == ["hold", "soften"]


@pytest.mark.parametrize("flags", [[], ["--json"], ["--markdown"]])
def test_a_plugin_needs_no_help_texts(host, flags):
    members = '.options = (const sl_option[]){{"by"}, {0}}, .inputs = (const sl_port[]){{"x"}, {0}}'
    build_adder(host.folder / "a.so", members=members)
    assert b"by" in host.call("stages", "a.so", *flags).stdout


def test_an_option_with_only_a_least_value_is_described_so(host):
    members = '.options = (const sl_option[]){{"by", .least = 1}, {0}}, .options_bytes = 8'
    build_adder(host.folder / "a.so", members=members)
    listed = host.call("stages", "a.so", "--markdown").stdout
    assert b"from 1" in listed
    assert b"from 1 to" not in listed


def test_compare_counts_the_bytes_of_a_sink_that_cuts_them(host):
    sink = """
static sl_status cut(sl_node *node, sl_error *err)
{
    node->step = (sl_step){.look = 4096, .advance = 4096, .make = 1, .cuts_bytes = true};
    return SL_OK;
}
static sl_status take(const sl_work *work, sl_error *err) { return SL_OK; }
static const sl_stage sink = {.name = "sink", .role = SL_SINK, .shape = cut, .write = take};
"""
    build_adder(host.folder / "a.so", before=sink, listing="SL_PLUGIN(&sink)")
    config = host.config("[pipeline]\nload = a.so\n[generate]\nshape = 250\nframes = 2k\n[sink]\n")
    assert b"agree: 2 MB" in host.call("compare", config, "--device", "sim").stdout
