"""Draws the lessons' pictures again, by running the commands on their pages.

SLIPSTREAM names the program (build/slipstream).
"""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

LESSONS = Path(__file__).resolve().parent
ROOT = LESSONS.parents[1]
PROGRAM = Path(os.environ.get("SLIPSTREAM", ROOT / "build" / "slipstream")).resolve()
PAGES = sorted(page for page in LESSONS.glob("*.md") if page.name != "README.md")


@dataclass(frozen=True)
class Command:
    line: str
    shown: str  # the part of its output that the page shows

    def status(self) -> int:
        stated = re.search(r"# exits with (\d+)", self.line)
        return int(stated[1]) if stated else 0


def commands_on(page: Path) -> list[Command]:
    blocks = re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", page.read_text(), re.DOTALL)
    return [Command(line, shown) for line, shown in blocks]


def make_stand_in(folder: Path) -> None:
    """Makes an empty folder look like the top of the repository, as far as the commands see."""
    (folder / "samples").symlink_to(LESSONS.parent)
    (folder / "build").mkdir()
    (folder / "build" / "slipstream").symlink_to(PROGRAM)


def run(command: Command, folder: Path) -> str:
    done = subprocess.run(
        command.line, shell=True, cwd=folder, capture_output=True, text=True, timeout=300
    )
    if done.returncode != command.status():
        raise RuntimeError(f"{command.line}exited with {done.returncode}: {done.stderr}")
    return done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_stand_in(folder)
        for page in PAGES:
            for command in commands_on(page):
                run(command, folder)
        for picture in (folder / "build").glob("*.svg"):
            shutil.copy(picture, LESSONS / "pictures")


if __name__ == "__main__":
    main()
