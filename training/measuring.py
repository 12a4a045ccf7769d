"""Time and peak memory, for the speed and scaling benchmarks. Memory is read from Linux's /proc."""

import multiprocessing
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of all threads and child processes
    peak: int  # bytes of resident memory beyond what the process held before


def cost_of(work: Callable[[], object]) -> Cost:
    Path("/proc/self/clear_refs").write_text("5")  # forgets the earlier peak
    memory, cpu, start = peak_memory(), _cpu_seconds(), time.perf_counter()
    work()
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu, peak_memory() - memory)


def typical_cost(work: Callable[..., object], *makers: Callable[[], object]) -> Cost:
    """The median of as many runs as fill a second. `makers` give each run its arguments, off the clock."""
    costs: list[Cost] = []
    while sum(cost.seconds for cost in costs) < 1:
        costs.append(cost_of(partial(work, *(make() for make in makers))))
    return sorted(costs)[(len(costs) - 1) // 2]


def in_new_process[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """So that memory which earlier work has freed cannot hide what this work needs."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_memory() -> int:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
