"""What users call."""

import atexit
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from slipstream import _library as c
from slipstream._errors import ConfigError, Error
from slipstream._homes import Home
from slipstream._inputs import Frames, frames_of
from slipstream._run import Run

Config = str | os.PathLike[str]
Inputs = Mapping[str, object]
Options = Mapping[str, object]
Results = dict[str, Any]


def _read(inputs: Inputs) -> list[Frames]:
    if not isinstance(inputs, Mapping):
        raise TypeError(f"inputs are a dict, as in {{'read': array}}, not {type(inputs).__name__}")
    return [frames_of(node, array) for node, array in inputs.items()]


def _text(value: object) -> str | None:
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    return None if value is None else str(value)


def _warn(message: str) -> None:
    """At the user's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "contextlib"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _device(chosen: str | None, inputs: list[Frames]) -> str | None:
    """Arrays on a GPU decide it."""
    for frames in inputs:
        needed = frames.home.device
        if needed and chosen and chosen.lower() not in (needed, "auto", "cuda"):
            raise ConfigError(f"[{frames.node}] has an array on {needed}, not on {chosen}")
        chosen = needed or chosen
    return chosen


class Pipeline:
    """One run of a config, batch by batch. It starts at its first use.

    Either `push` arrays and then `finish`; or, with nothing to push, iterate over it. Each of
    those gives a dict with an array for each sink that has no path. The arguments are `run`'s.
    """

    def __init__(
        self,
        config: Config,
        inputs: Inputs | None = None,
        *,
        device: str | None = None,
        options: Options | None = None,
        no_code: bool = False,
    ) -> None:
        is_text = isinstance(config, str) and ("\n" in config or "\r" in config)
        self._params = c.Params(no_code=no_code)
        setattr(self._params, "text" if is_text else "path", c.encode(config))
        self._whole = _read({} if inputs is None else inputs)
        self._options = {name: _text(value) for name, value in (options or {}).items()}
        by_lower_name = {name.lower(): value for name, value in self._options.items()}
        self._device = device or by_lower_name.get("pipeline.device")
        self._pushed: dict[str, str] = {}  # what each node takes
        self._takes_more = True
        self._run: Run | None = None
        self._warnings: list[str] = []
        self._stopped = self._closed = self._in_call = False
        self._busy = threading.RLock()  # a signal handler may call while its thread holds it
        _pipelines[id(self)] = self

    def push(self, inputs: Inputs) -> Results:
        """Sends the next frames of each node, and returns the results that are ready by then.

        It waits while the pipeline is full. Once it returns, the arrays may be changed.
        """
        given = {frames.node: frames for frames in _read(inputs)}
        if not given:
            raise ConfigError("push needs an array, as in {'read': array}")
        with self._using(list(given.values())) as run:
            run.raise_failure()
            if not self._takes_more:
                raise ConfigError("the pipeline has been finished, and takes no more frames")
            kinds = {node: frames.describe() for node, frames in given.items()}
            if kinds != self._pushed:
                raise ConfigError(f"the pipeline takes pushes of {self._pushed}, not of {kinds}")
            if not run.ended:
                run.push([given[node] for node in self._pushed])
            return self._take_ready(run, 0)

    def pull(self, timeout: float = 0) -> Results:
        """The results that are ready, after waiting up to `timeout` seconds for the first."""
        seconds = float(timeout)
        with self._using([]) as run:
            return self._take_ready(run, seconds)

    def finish(self) -> Results:
        """Ends the input, waits for the run, and returns all the results not yet returned."""
        with self._using([]) as run:
            self._end_input(run)
            if self._whole and not run.ended:
                run.expect(self._whole[0])
            run.collect_all()
            return self._take(run)

    def __iter__(self) -> Iterator[Results]:
        """As `finish`, but gives the results as they come."""
        while True:
            with self._using([]) as run:
                self._end_input(run)
                if not (run.holds_results or run.collect()):
                    self._give_warnings()
                    return
                results = self._take(run)
            yield results

    def stop(self) -> None:
        """For any thread. Reading stops, and the run ends with the batches in flight."""
        self._stopped = True
        if (run := self._run) and not run.is_inherited:
            run.stop()

    def close(self) -> None:
        """Stops the run, closes its files and frees its memory. `with` does it for you."""
        if self._run and self._run.is_inherited:
            return
        self._closed = True
        self.stop()
        with self._busy:
            if not self._in_call:  # or else that call frees it, on its way out
                self._whole = []
                if self._run:
                    self._run.destroy()

    @property
    def report(self) -> dict[str, Any]:
        """What --report writes. It is empty until the run has ended."""
        return self._run.report if self._run else {}

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, pushed: list[Frames]) -> Run:
        inputs = self._whole + pushed
        device = _device(self._device, inputs)
        home = next((frames.home for frames in inputs if frames.home.keeps_results), Home())
        run = Run(self._params, home, self._warnings.append)
        for name, value in self._options.items():
            node, dot, key = name.rpartition(".")
            if not dot:
                raise ConfigError(f"an option is NODE.KEY, as in 'window.size', not '{name}'")
            run.set(node, key, value)
        if device:
            run.set("pipeline", "device", device)
        for frames in self._whole:
            run.feed(frames, pushed=False)
        for frames in pushed:
            run.feed(frames, pushed=True)
        self._pushed = {frames.node: frames.describe() for frames in pushed}
        self._run = run
        if self._stopped:
            run.stop()
        try:
            with home.selected():
                run.start()
        except Error:  # nothing has run, so another first use may do better
            self._run = None
            run.destroy()
            raise
        return run

    def _check_open(self) -> None:
        if self._closed:
            raise ConfigError("the pipeline is closed")

    @contextmanager
    def _using(self, pushed: list[Frames]) -> Iterator[Run]:
        if self._run and self._run.is_inherited:
            raise ConfigError("the pipeline runs in the parent process; make one after the fork")
        with self._busy:
            if self._in_call:
                raise ConfigError("a signal handler may only stop or close the pipeline")
            failed = True
            try:
                self._in_call = True
                self._check_open()
                run = self._run or self._start(pushed)
                with run.home.selected():
                    yield run
                self._check_open()  # results that a close cut short must not look complete
                failed = False
            except (Error, RuntimeWarning):
                raise
            except BaseException:  # as from a signal handler, perhaps halfway through a batch
                self._closed = True
                raise
            finally:
                self._in_call = False
                if self._closed:
                    self.close()
                if failed:
                    self._give_warnings()

    def _give_warnings(self) -> None:
        while self._warnings:
            _warn(self._warnings.pop(0))

    def _take(self, run: Run) -> Results:
        self._give_warnings()  # first, so that one that is raised leaves the results with the run
        return run.take()

    def _end_input(self, run: Run) -> None:
        run.raise_failure()
        if self._takes_more and self._pushed and not run.ended:
            c.end(run.handle)
        self._takes_more = False

    def _take_ready(self, run: Run, seconds: float) -> Results:
        # No more than its slots hold, or a quick source would keep this going.
        for _ in range(run.depth * max(len(run.sinks), 1)):
            if not run.collect(seconds):
                break
            seconds = 0
        return self._take(run)


_pipelines: weakref.WeakValueDictionary[int, Pipeline] = weakref.WeakValueDictionary()


@atexit.register
def _close_all() -> None:
    for reference in _pipelines.valuerefs():  # a copy, since other threads may still add to it
        if pipeline := reference():
            pipeline.close()


def run(
    config: Config,
    inputs: Inputs | None = None,
    *,
    device: str | None = None,
    options: Options | None = None,
    no_code: bool = False,
) -> Results:
    """Runs a config to its end, and returns an array for each sink that has no path.

    config:  a path, or INI text.
    inputs:  an array for each `read` node that is named, in place of its file. Axis 0 is time.
             With a CuPy or PyTorch array on a GPU, the results are of that kind, and stay there.
    device:  as --device.
    options: as --set, such as {"window.size": 4096}. None removes a key.
    no_code: as --no-code.
    """
    with Pipeline(config, inputs, device=device, options=options, no_code=no_code) as pipeline:
        return pipeline.finish()
