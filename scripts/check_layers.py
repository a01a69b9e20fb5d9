"""Checks that each folder of pipeline/ includes only those below it, and stages/ none of them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    *("cli", "api", "report", "measure", "run", "plan", "loop", "fuse"),
    *("graph", "config", "jit", "backend", "base"),
]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def layer_of(path: Path) -> str:
    """A folder of pipeline/, or else the top folder."""
    parts = path.relative_to(ROOT).parts
    return parts[1] if parts[0] == "pipeline" else parts[0]


def may_include(layer: str) -> set[str]:
    if layer not in LAYERS:
        return {layer, "include"}
    below = {*LAYERS[LAYERS.index(layer) :], "include"}
    return below | {"stages"} if layer == "api" else below  # it hands the stage list down


def find_header(name: str, source: Path) -> Path | None:
    """None for one that is not ours."""
    folders = (source.parent, ROOT / "include", ROOT / "stages", ROOT / "pipeline")
    paths = ((folder / name).resolve() for folder in folders)
    return next((path for path in paths if path.is_file()), None)


def faults_in(source: Path) -> Iterator[str]:
    layer = layer_of(source)
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        header = find_header(match[1], source) if match else None
        if header and layer_of(header) not in may_include(layer):
            yield f"{source.relative_to(ROOT)}:{number}: {layer} may not use {layer_of(header)}"


def main() -> int:
    faults = [
        fault
        for folder in ("include", "pipeline", "stages")
        for source in sorted((ROOT / folder).rglob("*"))
        if source.suffix in {".c", ".h", ".cu", ".cuh"}
        for fault in faults_in(source)
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
