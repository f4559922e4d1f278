"""Evidence against brute force, and the coverage of intervals: python -m benchmarks.fit_accuracy

People are simulated from each model's prior, each on a list of their own. Name models to check
only those. All of them take about 25 minutes, most of it the brute force for alcove and sustain.
"""

import argparse

import numpy as np

from catlab.models.inference import fit
from tests.reference.inference import brute_force, coverage
from tests.support.lists import simulated_people

# Model: people with 160 trials, people with 912, and the most prior points for one reference.
SIZES = {
    "delta": (200, 20, 2**19),
    "prototype": (200, 20, 2**19),
    "delta-frozen": (100, 10, 2**19),
    "prototype-frozen": (100, 10, 2**19),
    "guess": (100, 10, 2**14),
    "rule": (60, 10, 2**14),
    "alcove": (100, 20, 2**19),
    "sustain": (100, 20, 2**19),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SIZES))
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    for name in options.models:
        short, long, most_points = SIZES[name]
        for people, feedback_blocks, blocks, limit in ((short, 3, 10, 0.1), (long, 17, 57, 0.5)):
            results = []
            for trials, _ in simulated_people(name, people, options.seed, feedback_blocks, blocks):
                reference, size = brute_force(name, trials, most_points)
                results.append((abs(fit(name, trials).log_evidence - reference), size))
            errors, sizes = np.array(results).T
            print(
                f"{name}, {blocks * 16} trials: {np.sum(errors < limit)} of {people} within "
                f"{limit} nat (median {np.median(errors):.3f}, worst {errors.max():.2f}); "
                f"{np.sum(errors[sizes >= 400] < limit)} of the {np.sum(sizes >= 400)} "
                "whose reference has 400 effective points",
                flush=True,
            )
        covered = coverage(name, 300, options.seed + 1)
        print(
            f"{name} coverage: " + ", ".join(f"{k} {v:.0%}" for k, v in covered.items()), flush=True
        )


if __name__ == "__main__":
    main()
