"""Trial lists and simulated people, for tests and benchmarks of the models."""

import numpy as np
from numpy.typing import NDArray

from catlab.models.simulation import draw_parameters, simulate
from catlab.models.trials import Trials, columns_of
from catlab.stimuli.fribbles import Fribbles


def fribble_plans(feedback_blocks: int = 3, blocks: int = 10, seed: int = 0) -> list[Trials]:
    """Four lists, with feedback on the first blocks."""
    lists = Fribbles().lists(blocks, longest_run=11, rng=np.random.default_rng(seed))
    return [
        Trials.from_columns(
            columns_of(
                [
                    {
                        "block": number,
                        "feature_body": item.features["body"],
                        "subtle_group": item.subtle["group"],
                        "category": item.category,
                        "indicative": item.indicative,
                        "feedback": item.category if number <= feedback_blocks else None,
                    }
                    for number, block in enumerate(trial_list, start=1)
                    for item in block
                ]
            )
        )
        for trial_list in lists
    ]


def simulated_people(
    model: str, people: int, seed: int, feedback_blocks: int = 3, blocks: int = 10
) -> list[tuple[Trials, dict[str, float]]]:
    """People from the model's prior, each on a list of their own, with their true parameters."""
    rng = np.random.default_rng(seed)
    seeds = rng.integers(2**32, size=-(-people // 4))
    plans = [plan for s in seeds for plan in fribble_plans(feedback_blocks, blocks, s)][:people]
    found = []
    for plan in plans:
        parameters = draw_parameters(model, plan.coding, 1, rng)
        trials = plan.answered(simulate(model, plan, parameters, rng).response[:, 0])
        found.append((trials, {name: float(value[0]) for name, value in parameters.items()}))
    return found


def shepard_plan(kind: int, blocks: int, rng: np.random.Generator) -> Trials:
    """One of the six problems of Shepard, Hovland & Jenkins (1961), in blocks of 16."""
    in_b = ("00001111", "00111100", "00011011", "00010111", "00011110", "01101001")[kind - 1]
    first = [rng.permutation(8), rng.permutation(8)]
    order = np.concatenate(first + [rng.permutation(16) % 8 for _ in range(blocks - 1)])
    labels = ["AB"[int(in_b[stimulus])] for stimulus in order]
    features = {f"feature_{bit}": (order >> bit) & 1 for bit in range(3)}
    return Trials.from_columns({**features, "category": labels, "feedback": labels})


def shepard_errors(model: str, orders: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """(6 types, 16 blocks): the chance of an error, with the model's published parameters."""
    errors = np.zeros((6, 16))
    for kind in range(1, 7):
        for _ in range(orders):
            plan = shepard_plan(kind, 16, rng)
            parameters = draw_parameters(model, plan.coding, 1, rng, "published")
            probability = simulate(model, plan, parameters, rng).probability
            right = probability[np.arange(len(plan)), plan.category]
            errors[kind - 1] += (1 - right).reshape(16, 16).mean(axis=1) / orders
    return errors
