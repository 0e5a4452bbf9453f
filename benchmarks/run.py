"""Time this package beside iminuit, and the handouts beside nbconvert.

Run it on an idle machine: ``uv run python benchmarks/run.py``.
"""

import argparse
import statistics
import time
import tracemalloc

import handouts
import numpy as np
import pandas as pd
from workloads import WORKLOADS, Job, Race


def timed(job: Job, budget: float = 0.3) -> tuple[float, object]:
    """Return the median seconds over as many runs as fit in the budget, and the answer."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def peak_megabytes(job: Job) -> float:
    """Measure the most memory that Python and NumPy hold at once during a job."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(race: Race, larger: Race) -> dict[str, float]:
    """Run one race, stopping if the answers disagree; then run ours at ten times the size."""
    race.ours()  # load whatever is imported on first use
    seconds, answer = timed(race.ours)
    row = {"ours ms": 1e3 * seconds}
    for name, peer in {"iminuit": race.iminuit, "tallied": race.tallied}.items():
        if peer:
            their_seconds, their_answer = timed(peer)
            np.testing.assert_allclose(answer, their_answer, rtol=race.tolerance)
            row |= {f"{name} ms": 1e3 * their_seconds, f"× {name}": their_seconds / seconds}
    row["peak MB"] = peak_megabytes(race.ours)
    row["time at 10×"] = timed(larger.ours)[0] / seconds
    row["memory at 10×"] = peak_megabytes(larger.ours) / row["peak MB"]
    return row


def main() -> None:
    """Print a row for each workload: the median over several fresh data sets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="default: a fresh one")
    parser.add_argument("--data-sets", type=int, default=3)
    parser.add_argument("--only", default="", help="part of a workload's name, or 'handouts'")
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    np.seterr(all="ignore")  # iminuit's search overflows Model 2
    rows = {}
    for name, (race, size) in WORKLOADS.items():
        if options.only.lower() in name.lower():
            seeds = range(options.seed, options.seed + options.data_sets)
            results = [measure(race(size, seed), race(10 * size, seed)) for seed in seeds]
            rows[f"{name} ({size:,})"] = pd.DataFrame(results).median()
    if rows:
        print(pd.DataFrame(rows).T.to_string(float_format="{:,.2f}".format, na_rep="–"))
    if options.only.lower() in "handouts":
        seconds = handouts.measure(repeats=options.data_sets)
        print(", ".join(f"{name} {value:.1f} s" for name, value in seconds.items()))


if __name__ == "__main__":
    main()
