"""How fast the models fit, in CPU time on one core: python -m benchmarks.fit_speed

A whole posterior is set against cpm-toolbox's point estimate of the same equations, within the
same bounds, for the same simulated people, each on a different 160-trial list.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np

from catlab.models.forecast import forecast_at_withdrawal
from catlab.models.inference import fit, fit_all
from catlab.models.registry import STANDARD_MODELS, get_model
from catlab.models.report import describe
from catlab.models.tracking import track
from catlab.models.trials import Trials
from tests.support.lists import simulated_people

PEER = Path.home() / ".cache/catlab-benchmarks/cpm"
# How many people are fitted, and the ratio that is aimed at.
RACES = {"delta": (60, 50), "prototype": (60, 50), "alcove": (24, 5), "sustain": (24, 5)}


def seconds_each(work: Callable[[Trials], object], people: list[Trials]) -> float:
    for trials in people[:8]:  # compiling and loading are not timed, for either side
        work(trials)
    started = time.process_time()
    for trials in people:
        work(trials)
    return (time.process_time() - started) / len(people)


def wall_seconds_on_all_cores(people: list[Trials]) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(joblib.cpu_count()) as threads:
        list(threads.map(lambda trials: len(fit_all(STANDARD_MODELS, trials)), people))
    return time.perf_counter() - started


def peer_seconds_each(model: str, people: list[Trials]) -> float:
    python = PEER / "bin/python"
    if not (PEER / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        install = ["-m", "pip", "install", "-q", "cpm-toolbox==0.26.0", "numba"]
        subprocess.run([python, *install], check=True)
        (PEER / "installed").touch()
    coding = people[0].coding
    priors = get_model(model).priors(coding)
    job = {
        "model": model,
        "bounds": {name: prior.quantile(np.array([0.0, 1.0])) for name, prior in priors.items()},
        "feature": coding.feature_of_input,
        "subtle": coding.subtle_inputs,
        "people": [{"x": t.inputs, "taught": t.feedback, "observed": t.response} for t in people],
    }
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(job, file, default=np.ndarray.tolist)
        file.flush()
        command = [str(python), "-m", "benchmarks.cpm_peer", file.name]
        one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        return float(subprocess.check_output(command, env=one_thread).split()[-1])


def live_fit(trials: Trials) -> object:
    return track(trials).summary()


def main() -> None:
    for model, (count, target) in RACES.items():
        people = [trials for trials, _ in simulated_people(model, count, seed=1)]
        ours, theirs = seconds_each(partial(fit, model), people), peer_seconds_each(model, people)
        print(
            f"{model}: posterior {ours * 1000:.2f} ms, cpm-toolbox {theirs * 1000:.0f} ms, "
            f"ratio {theirs / ours:.1f} (target {target})"
        )
    mixed = [t for m in STANDARD_MODELS for t, _ in simulated_people(m, 20, seed=2)][:156]
    together = seconds_each(partial(fit_all, STANDARD_MODELS), mixed) * len(mixed)
    print(
        f"all {len(STANDARD_MODELS)} models, 156 people: {together:.1f} s on one core, "
        f"{wall_seconds_on_all_cores(mixed):.1f} s on {joblib.cpu_count()} (target 15)"
    )
    for work in (live_fit, forecast_at_withdrawal, describe):
        print(f"{work.__name__}: {seconds_each(work, mixed[::4]) * 1000:.1f} ms a person")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
