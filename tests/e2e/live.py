"""What the tests of live streams share. Every socket is our own, on loopback."""

import json
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

from formats import running, wait_until

LOOPBACK = "127.0.0.1"


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def udp_rows(port):
    """The system's table of the UDP sockets on a port, each row as its fields."""
    rows = (line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:])
    return [row for row in rows if int(row[1].split(":")[1], 16) == port]


@contextmanager
def listening(host, config, *arguments):
    """A run that reads UDP, a socket that sends to it, and its port."""
    port = free_port()
    flags = ["-i", f"udp://{LOOPBACK}:{port}", "--report", "report.json", *arguments]
    with running(host, config, *flags) as process, socket.socket(type=socket.SOCK_DGRAM) as sender:
        wait_until(lambda: udp_rows(port) or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        sender.connect((LOOPBACK, port))
        yield process, sender, port


def stop(process):
    """Ctrl-C. Returns what the run said."""
    process.send_signal(signal.SIGINT)
    words = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 130, words
    return words


def report(host):
    return json.loads((host.folder / "report.json").read_text())
