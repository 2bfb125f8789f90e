"""What the speed benchmarks share. On a busy machine, `BENCHMARK_CLOCK=cpu` counts processor time, not wall time."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

BY_PROCESSOR = os.environ.get("BENCHMARK_CLOCK") == "cpu"
clock = time.process_time if BY_PROCESSOR else time.perf_counter
T = TypeVar("T")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """Peak memory."""


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = clock()
    result = work()
    return clock() - start, result


def python(arguments: Sequence[str], folder: str | Path) -> Cost:
    """Of a whole process."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if BY_PROCESSOR else time.perf_counter() - start
        if os.waitstatus_to_exitcode(process.returncode) not in (0, 3):  # 3 is an edit that fell short
            log.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{log.read()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024))


def styleflow(command: str, folder: str | Path) -> Cost:
    return python(["-m", "styleflow_core", *command.split()], folder)
