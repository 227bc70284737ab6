"""Measure the wall time and the memory of subprocesses."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

_MEMORY_POLL_SECONDS = 0.05
_POLLS_PER_TREE_UPDATE = 10


class ProcessResult(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def build_mimic_command(database_path: Path, *arguments: object) -> list[str]:
    return [sys.executable, "-m", "bot", "--database", str(database_path), *map(str, arguments)]


def build_workload_command(function_name: str, *arguments: object) -> list[str]:
    """Return the command that calls a function of `workloads` in a new process."""
    return [sys.executable, "-m", "benchmarks.speed.workloads", function_name, *map(str, arguments)]


def get_process_tree(process_id: int) -> list[psutil.Process]:
    """Return a process and its descendants, or an empty list if it has ended."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process_id)
        return [parent, *parent.children(recursive=True)]
    return []


def get_resident_megabytes(processes: list[psutil.Process]) -> float:
    """Return the total resident memory of `processes`. Shared pages count once for each process."""
    byte_count = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            byte_count += process.memory_info().rss
    return byte_count / 1e6


def _sample_peak_megabytes(process_id: int, stop_event: Event) -> float:
    peak_megabytes = 0.0
    while not stop_event.is_set():
        # Finding the descendants reads every process's status, which takes CPU time from a workload on all cores.
        processes = get_process_tree(process_id)
        for _ in range(_POLLS_PER_TREE_UPDATE):
            peak_megabytes = max(peak_megabytes, get_resident_megabytes(processes))
            stop_event.wait(_MEMORY_POLL_SECONDS)
    return peak_megabytes


def run_process(command: list[str], *, measure_memory: bool = False) -> ProcessResult:
    """Run `command` to completion. Raise RuntimeError if its exit status is not 0."""
    stop_event = Event()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output_file, ThreadPoolExecutor(1) as executor:
        start_time = time.perf_counter()
        try:
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output_file, stderr=output_file) as process:
                sampler = executor.submit(_sample_peak_megabytes, process.pid, stop_event) if measure_memory else None
            seconds = time.perf_counter() - start_time
        finally:
            stop_event.set()
        output_file.seek(0)
        output = output_file.read()
    if process.returncode:
        raise RuntimeError(f"{' '.join(command[2:])} exited with status {process.returncode}:\n{output[-2000:]}")
    return ProcessResult(seconds, sampler.result() if sampler else 0.0, output)
