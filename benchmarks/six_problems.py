"""The models on real people: python -m benchmarks.six_problems FOLDER

FOLDER holds the data of Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994), as curated by Andy
Wills: nosofsky1994_trials.csv (subj, type, logstim, resp, cat) and nosofsky1994_means.csv (type,
block, error).
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from catlab.models.inference import fit_all
from catlab.models.trials import Trials
from tests.support.lists import shepard_errors

MODELS = ("delta-frozen", "prototype-frozen", "alcove-frozen", "sustain-frozen", "rule", "guess")
STATED_ERRORS = {"alcove": 0.142, "sustain": 0.065}


def main(folder: Path) -> None:
    means = pd.read_csv(folder / "nosofsky1994_means.csv")
    observed = means.pivot_table(index="type", columns="block", values="error").to_numpy()
    for model, stated in STATED_ERRORS.items():
        errors = shepard_errors(model, 100, np.random.default_rng(0))
        print(f"{model}: squared error {((errors - observed) ** 2).sum():.3f} (stated {stated})")
    rows, rough = [], dict.fromkeys(MODELS, 0)
    table = pd.read_csv(folder / "nosofsky1994_trials.csv")
    for (kind, _), person in table.groupby(["type", "subj"]):
        stimulus = person["logstim"].to_numpy() - 1
        features = {f"feature_{bit}": (stimulus >> bit) & 1 for bit in range(3)}
        trials = Trials.from_columns(
            {**features, "response": person["resp"], "feedback": person["cat"]}
        )
        fits = fit_all(MODELS, trials)
        rows.append({"type": kind} | {name: fits[name].log_evidence for name in fits})
        rough = {name: rough[name] + (not fits[name].reliable) for name in fits}
    print("Summed log evidence (every trial has feedback, so self-training plays no part):")
    print(pd.DataFrame(rows).groupby("type").sum().round().to_string())
    print(f"Collapsed posteriors, of {len(rows)}: {rough}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
