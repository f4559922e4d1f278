"""The parts of a stored fit that the export and the group's analyses need. It loads no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NotRequired, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from typing_extensions import TypedDict

MODEL_COLUMNS = ("log_evidence", "probability", "effective_size", "reliable")
CATEGORICAL = ("key", "mapping", "pretraining")
IS = "_is_"  # joins a categorical parameter to one of its options, in a column's name


class _Model(TypedDict):
    name: str
    log_evidence: Any
    probability: Any
    effective_size: Any
    reliable: Any
    parameters: Any
    choices: NotRequired[Any]


class _Fits(TypedDict):
    trials: int
    models: list[_Model]


class _Alignment(TypedDict):
    hindsight: Any


class _Account(_Fits):
    verdict: Any
    alignment: _Alignment | None
    forecast: Any
    practice: Any
    curves: Any
    pretraining: NotRequired[Any]


# These make Python objects of the declared fields alone, which is several times as quick.
parse_fits = TypeAdapter(_Fits).validate_json
parse_account = TypeAdapter(_Account).validate_json


def public_name(model: str) -> str:
    """A lab's own model goes by its path, of which the folders are nobody's business."""
    return model.rpartition("/")[2]


def numeric_parameters(model: Mapping[str, Any]) -> dict[str, Any]:
    """A fit that was stored without `choices` holds averages of codes in their place."""
    coded = () if "choices" in model else CATEGORICAL
    return {name: each for name, each in model["parameters"].items() if name not in coded}


def model_rows(account: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of `fits.csv`, less `participant`, from what `report.describe` gave."""
    return [
        {
            "model": model["name"],
            **{column: model[column] for column in MODEL_COLUMNS},
            **{
                f"{parameter}_{statistic}": value
                for parameter, summary in numeric_parameters(model).items()
                for statistic, value in summary.items()
            },
            **{
                f"{parameter}{IS}{option}": probability
                for parameter, options in model.get("choices", {}).items()
                for option, probability in options.items()
            },
        }
        for model in account["models"]
    ]


@dataclass(frozen=True, eq=False)
class Fitted:
    log_evidence: dict[str, float]
    verdict: str
    alignment: NDArray[np.float64] | None  # by trial, in hindsight
    forecast: Mapping[str, Any] | None
    practice: Any  # a PracticeEvidence, or None
    curves: Mapping[str, Any]  # the fields of a Curves
    pretraining: NDArray[np.float64] | None = None  # the fields of a Diagnosis, if it was stored

    @classmethod
    def from_account(cls, account: Mapping[str, Any]) -> Self:
        return cls(
            {public_name(model["name"]): model["log_evidence"] for model in account["models"]},
            account["verdict"]["kind"],
            account["alignment"] and np.array(account["alignment"]["hindsight"]["mean"]),
            account["forecast"],
            account["practice"],
            _arrays(account["curves"]),
            np.array(account["pretraining"], float) if "pretraining" in account else None,
        )


def _arrays(lists: Mapping[str, Any]) -> dict[str, Any]:
    return {
        public_name(name): _arrays(values) if isinstance(values, dict) else np.array(values)
        for name, values in lists.items()
    }
