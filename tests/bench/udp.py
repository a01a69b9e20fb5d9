"""Sends a paced stream of cu8 over loopback to a receiver, and checks that none of it is lost.

Sender and receiver share two cores. Exits 1 if a sample is lost or changed.
"""

import argparse
import hashlib
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from runner import PROGRAM

LOOPBACK = "127.0.0.1"
DATAGRAM_BYTES = 1472
SAMPLE_BYTES = 2
GRACE_SECONDS = 30


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def is_bound(port: int) -> bool:
    return f" 0100007F:{port:04X} " in Path("/proc/net/udp").read_text()


def send(port: int, rate: float, seconds: float) -> tuple[int, bytes]:
    """Each datagram leaves when it is due. Returns the number of bytes, and their digest."""
    period = DATAGRAM_BYTES / SAMPLE_BYTES / rate
    count = round(seconds / period)
    rng, digest = np.random.default_rng(1), hashlib.sha256()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        start = time.perf_counter()
        for number in range(count):
            datagram = rng.bytes(DATAGRAM_BYTES)
            digest.update(datagram)
            if (early := start + number * period - time.perf_counter()) > 0:
                time.sleep(early)
            sender.sendto(datagram, (LOOPBACK, port))
    return count * DATAGRAM_BYTES, digest.digest()


def measure(folder: Path, arguments: argparse.Namespace) -> bool:
    port, heard = free_port(), folder / "heard.cu8"
    command = [str(PROGRAM), "run", arguments.config, "--device", arguments.device, "--quiet"]
    command += ["-i", f"udp://{LOOPBACK}:{port}", "-o", f"read={heard}", "--report", "report.json"]
    command += ["--set", "read.format=cu8", "--set", f"read.rate={arguments.rate}"]
    with subprocess.Popen(command, cwd=folder) as receiver:
        try:
            while not is_bound(port):
                if receiver.poll() is not None:
                    return False
                time.sleep(0.01)
            size, digest = send(port, arguments.rate, arguments.seconds)
            ended = time.perf_counter()
            while heard.stat().st_size < size and time.perf_counter() < ended + GRACE_SECONDS:
                time.sleep(0.005)
            lag = time.perf_counter() - ended
        finally:
            receiver.send_signal(signal.SIGINT)

    report = json.loads((folder / "report.json").read_text())
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    intact = hashlib.sha256(heard.read_bytes()).digest() == digest
    print(f"sent      {size // SAMPLE_BYTES:,} samples in {arguments.seconds:g} s")
    print(f"received  {report['frames_in']:,}, {'the same' if intact else 'NOT THE SAME'}")
    print(f"dropped   {report['dropped_frames']:,}")
    print(f"lag       {1000 * lag:.0f} ms at the end")
    print(f"load      {(usage.ru_utime + usage.ru_stime) / arguments.seconds:.0%} of a core")
    return intact


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="fm", help="a ready config, or the whole path of one")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=2.4e6, help="samples a second")
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory(prefix="slipstream-udp-") as name:
        return 0 if measure(Path(name), arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
