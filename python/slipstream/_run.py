"""One sl_pipeline. Every wait is a series of short ones, between which Python sees Ctrl-C."""

import _thread
import copy
import ctypes
import itertools
import json
import math
import os
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from slipstream import _library as c
from slipstream._errors import ConfigError, Error
from slipstream._homes import Home
from slipstream._inputs import Frames
from slipstream._results import Dense, Listed, collector

NAP_SECONDS = 0.1


class Run:
    handle: ctypes.c_void_p | None = None

    def __init__(self, params: c.Params, home: Home, warn: Callable[[str], None]) -> None:
        self.home = home
        self.handle = ctypes.c_void_p()
        self.sinks: dict[str, Dense | Listed] = {}
        self.ended = self.holds_results = False
        self.failure: Error | None = None
        self.report: dict[str, Any] = {}
        self.batch = self.depth = 0
        params.results_on_device = home.keeps_results
        params.warn = c.Warn(lambda _, message: warn(message.decode(errors="replace")))
        self.in_use: list[object] = [params]  # by the library, until it is destroyed
        self.process = os.getpid()
        # Each keeps the handle alive. A signal handler may come while its own thread holds one.
        self.starting, self.stopping = threading.RLock(), threading.RLock()
        c.create(params, self.handle)

    @property
    def is_inherited(self) -> bool:
        """Through fork, which leaves the run's threads with the parent."""
        return self.process != os.getpid()

    def stop(self) -> None:
        with self.stopping:
            c.stop(self.handle)

    def destroy(self) -> None:
        with self.starting, self.stopping:
            handle, self.handle = self.handle, None  # with no call, so no handler comes between
            c.destroy(handle)
        self.in_use.clear()

    def __del__(self) -> None:
        if self.handle and not self.is_inherited:
            self.destroy()

    def set(self, node: str, key: str, value: str | None) -> None:
        text = None if value is None else c.encode(value)
        c.set_key(self.handle, c.encode(node), c.encode(key), text)

    def feed(self, frames: Frames, pushed: bool) -> None:
        c.feed(self.handle, c.encode(frames.node), frames.for_feed(pushed))
        if not pushed:
            self.in_use.append(frames.owner)

    def start(self) -> None:
        outcomes: SimpleQueue[int | Error] = SimpleQueue()

        def start() -> None:
            with self.starting:  # an interrupted caller does not wait for the outcome
                try:
                    outcomes.put(c.start(self.handle))
                except Error as error:
                    outcomes.put(copy.copy(error))

        # Starting may wait for an input, and cannot be polled. Only the main thread has signals.
        # Thread and Future would not do: Ctrl-C can leave one of their locks held.
        if threading.current_thread() is threading.main_thread():
            _thread.start_new_thread(start, ())
        else:
            start()
        if isinstance(outcome := outcomes.get(), Error):
            raise outcome
        self.ended = outcome != c.OK
        if self.ended:
            return
        figures = self.figures()
        self.batch, self.depth = figures.batch, figures.depth
        names = (c.sink(self.handle, index) for index in itertools.count())
        for name in itertools.takewhile(bool, names):
            self.sinks[name.decode()] = collector(c.edge(self.handle, name).contents, self.home)

    def figures(self) -> c.Report:
        report = c.Report()
        c.report(self.handle, report)
        return report

    def frame_bytes(self, frames: Frames) -> int:
        """Of what the node makes of the array, which `format` and `shape` may change."""
        return int(c.edge_bytes(c.edge(self.handle, c.encode(frames.node))))

    def expect(self, frames: Frames) -> None:
        batches = math.ceil(frames.size_bytes / self.frame_bytes(frames) / self.batch)
        for sink in self.sinks.values():
            if isinstance(sink, Dense):
                sink.expect(batches, frames.size_bytes)

    def wait_for(self, wanted: int, seconds: float = math.inf) -> int:
        deadline = time.monotonic() + seconds
        while True:
            left = max(0, deadline - time.monotonic())
            state: int = c.poll(self.handle, wanted, min(left, NAP_SECONDS))
            if state or left <= NAP_SECONDS:
                return state

    def collect(self, seconds: float = math.inf) -> bool:
        """Takes one batch of one sink. False if none came in time, or the run has ended."""
        if self.ended or not self.wait_for(c.CAN_PULL, seconds):
            return False
        result = c.Result()
        try:
            self.ended = c.pull(self.handle, result) != c.OK
        except Error as error:
            self.ended, self.failure = True, copy.copy(error)  # its traceback would hold the run
            raise
        finally:
            if self.ended:
                self.report = json.loads(self.figures().json or "{}")
        if not self.ended:
            list(self.sinks.values())[result.sink].add(result)
            self.holds_results = True
            c.release(self.handle, self.home.stream())
        return not self.ended

    def raise_failure(self) -> None:
        if self.failure:
            raise copy.copy(self.failure)

    def collect_all(self) -> None:
        while self.collect():
            pass

    def count_frames(self, inputs: list[Frames]) -> int:
        counts = {}
        for frames in inputs:
            counts[frames.node], rest = divmod(frames.size_bytes, self.frame_bytes(frames))
            if rest:
                raise ConfigError(
                    f"[{frames.node}] has frames of {self.frame_bytes(frames)} bytes, so it cannot "
                    f"take {frames.size_bytes}; push whole frames"
                )
        if len(set(counts.values())) > 1:
            raise ConfigError(f"one push takes equally many frames for each node, not {counts}")
        return counts[inputs[0].node]

    def wait_for_room(self) -> bool:
        """Collects meanwhile, since results hold their slots. False if the run ends first."""
        while not self.ended and self.wait_for(c.CAN_PUSH | c.CAN_PULL) != c.CAN_PUSH:
            self.collect()
        return not self.ended

    def push(self, inputs: list[Frames]) -> None:
        count = self.count_frames(inputs)
        stream = next((frames.stream for frames in inputs if frames.stream), 0)
        for first in range(0, count, self.batch):
            if not self.wait_for_room():
                return
            addresses = [frames.address + frames.size_bytes // count * first for frames in inputs]
            data = (ctypes.c_void_p * len(inputs))(*addresses)
            try:
                if c.push(self.handle, data, min(self.batch, count - first), stream) != c.OK:
                    return
            except Error:
                self.stop()
                self.collect_all()  # what was finished before the failure
                raise

    def take(self) -> dict[str, Any]:
        self.holds_results = False
        return {name: sink.take() for name, sink in self.sinks.items()}
