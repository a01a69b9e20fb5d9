"""The cache of compiled code. A stand-in for the compiler counts how often it runs."""

import os
import stat
import subprocess

import numpy as np
import pytest

CONFIG = "[read]\npath = in.npy\n[map]\nexpr = x + 1\n[write]\npath = out.npy\n"


class Cached:
    def __init__(self, host):
        self.host = host
        self.folder = host.folder / "home/.cache/slipstream"
        self.tally = host.folder / "tally"
        self.tally.touch()
        compiler = host.folder / "counting-cc"
        compiler.write_text(f'#!/bin/sh\necho >> "{self.tally}"\nexec cc "$@"\n')
        compiler.chmod(0o755)
        others = {k: v for k, v in os.environ.items() if "CACHE" not in k}
        self.environment = {
            **others,
            "HOME": str(host.folder / "home"),
            "SLIPSTREAM_CC": str(compiler),
        }
        np.save(host.folder / "in.npy", np.arange(5))

    def compilations(self, added=1):
        """In one run, whose result is checked."""
        before = self.tally.stat().st_size
        self.host.run(CONFIG, "--set", f"map.expr=x + {added}", env=self.environment)
        assert np.load(self.host.folder / "out.npy").tolist() == list(range(added, added + 5))
        return self.tally.stat().st_size - before


@pytest.fixture
def cached(host):
    return Cached(host)


def test_code_is_compiled_once_and_kept_private(cached):
    assert [cached.compilations(n) for n in (1, 1, 2, 1)] == [1, 0, 1, 0]
    modes = {stat.S_IMODE(path.stat().st_mode) for path in cached.folder.iterdir()}
    assert (stat.S_IMODE(cached.folder.stat().st_mode), modes) == (0o700, {0o600})


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "garbage"])
def test_a_damaged_entry_is_rebuilt(cached, damage):
    cached.compilations()
    (entry,) = cached.folder.iterdir()
    data = entry.read_bytes()
    flipped = data[:-3000] + bytes([data[-3000] ^ 1]) + data[-2999:]
    entry.write_bytes(
        {"empty": b"", "cut": data[:-999], "flipped": flipped}.get(damage, b"x" * len(data))
    )
    assert [cached.compilations(), cached.compilations()] == [1, 0]


def test_a_home_that_cannot_be_written_only_costs_time(cached):
    cached.environment["HOME"] = str(cached.tally)  # a file, which stops even root
    assert [cached.compilations(), cached.compilations()] == [1, 1]


def test_a_folder_that_others_can_write_is_not_trusted(cached):
    cached.compilations()
    cached.folder.chmod(0o777)
    assert cached.compilations() == 1


def test_the_oldest_entries_go_first_and_other_files_stay(cached):
    cached.folder.mkdir(parents=True, mode=0o700)
    names = [f"{n:016x}.code" for n in range(3)]
    for age, name in enumerate([*names, "notes.txt"]):
        with (cached.folder / name).open("wb") as file:
            file.truncate(30 << 20)
        os.utime(cached.folder / name, (1e9 - age, 1e9 - age))
    cached.compilations()
    assert [(cached.folder / name).exists() for name in [*names, "notes.txt"]] == [
        True,
        True,
        False,
        True,
    ]


def test_processes_may_fill_it_at_once(cached):
    host = cached.host
    command = [host.program, "run", host.config(CONFIG), "-q", "--device", "cpu", "-o"]
    runs = [
        subprocess.Popen([*command, f"{n}.npy"], cwd=host.folder, env=cached.environment)
        for n in range(4)
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert all(np.load(host.folder / f"{n}.npy").tolist() == [1, 2, 3, 4, 5] for n in range(4))
    assert len(list(cached.folder.iterdir())) == 1 and cached.compilations() == 0


def test_two_compilers_of_one_name_share_nothing_and_may_be_named_relatively(cached):
    assert cached.compilations() == 1
    (cached.host.folder / "other").mkdir()
    (cached.host.folder / "other/counting-cc").symlink_to(cached.environment["SLIPSTREAM_CC"])
    cached.environment["SLIPSTREAM_CC"] = "other/counting-cc"
    assert [cached.compilations(), cached.compilations()] == [1, 0]


def test_code_that_includes_a_file_is_never_stale(cached):
    host, header = cached.host, cached.host.folder / "gain.h"
    kernel = "long kernel(const long *x, size_t i) { return GAIN * x[i]; }"
    (host.folder / "k.c").write_text(f'#include "{header}"\n{kernel}')
    for gain in (2, 5):
        header.write_text(f"#define GAIN {gain}\n")
        host.run(
            CONFIG.replace("map]\nexpr = x + 1", "kernel]\nsource = k.c"), env=cached.environment
        )
        assert np.load(host.folder / "out.npy")[1] == gain
