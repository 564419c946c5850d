"""Wall time, peak memory, and Markdown tables of results."""

import subprocess
import sys
import time
from statistics import median

import numpy as np
from sklearn.datasets import make_friedman1

RATIO_HEADER = ["Geometric mean", "Median", "Worst", "Wins"]


def make_friedman(n_rows, n_columns, seed=0, noise=2):
    return make_friedman1(n_rows, n_columns, noise=noise, random_state=seed)


def time_call(function, *arguments):
    """Return the call's result and its wall time in seconds."""
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def measure_median_times(*calls, budget=3.0):
    """Return each call's median wall time over alternating rounds. The first round is a warm-up.

    If that round takes over five times `budget` seconds, its long calls are not repeated, and its
    short calls are timed separately.
    """
    samples, start = [[] for _ in calls], time.perf_counter()
    for round_index in range(2_000):
        for call, times in zip(calls, samples):
            times.append(time_call(call)[1])
        elapsed = time.perf_counter() - start
        if round_index == 0 and elapsed > 5 * budget:
            return [
                seconds if seconds > budget else measure_median_times(call, budget=budget)[0]
                for call, (seconds,) in zip(calls, samples)
            ]
        if round_index > 0 and elapsed > budget:
            break
    return [median(times[1:]) for times in samples]


def format_duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        if seconds >= scale * 0.9995:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} \u00b5s"


def compare_times(name, call, peer_name, peer_call, budget=3.0):
    """Return a table row with both median times and their ratio."""
    seconds, peer_seconds = measure_median_times(call, peer_call, budget=budget)
    ratio = f"{seconds / peer_seconds:.3g}"
    return [name, format_duration(seconds), peer_name, format_duration(peer_seconds), ratio]


def run_in_subprocess(code, **options):
    """Return the wall time and the peak resident memory in bytes (on Linux) of Python `code`."""
    print_peak = "print(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"
    arguments = [sys.executable, "-c", f"{code}\n{print_peak}"]
    process, seconds = time_call(
        lambda: subprocess.run(arguments, capture_output=True, text=True, **options)
    )
    if process.returncode:
        raise RuntimeError(process.stderr)
    return seconds, int(process.stdout.split()[-1]) * 1024


def build_command_code(*arguments):
    """Return Python code that runs the pathstack command with these arguments."""
    return (
        f"import sys; sys.argv[1:] = {list(map(str, arguments))}\n"
        "from pathstack.cli.main import main\n"
        "try: main()\nexcept SystemExit as error: assert not error.code"
    )


def summarize_ratios(ratios):
    """Return the cells of `RATIO_HEADER` for a series of loss ratios."""
    figures = np.exp(np.log(ratios).mean()), ratios.median(), ratios.max()
    return [*(f"{figure:.3f}" for figure in figures), (ratios < 1).sum()]


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
