"""Results as files and as text."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from catlab.app.data.tables.writing import write_table
from catlab.app.fitting.results import FitResults

DECIMALS = 6
CLEAR_LEAD_NATS = 3


def save_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table.round(DECIMALS))


def save_fit(results: FitResults, notes: Sequence[str], folder: Path) -> None:
    save_tables(results.tables(), folder)
    lines = [f"Fitted with catlab {version('catlab')}.", *notes, *findings(results)]
    (folder / "notes.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def findings(results: FitResults) -> list[str]:
    """These can differ, since in a mixed group summed evidence favours a flexible model."""
    if len(results.comparison) < 2:
        return [results.conclusion.text]
    first, second = results.comparison.head(2).to_dict("records")
    commonest = results.comparison.nlargest(1, "protected_exceedance").to_dict("records")[0]
    lead = abs(second["log_bayes_factor"])
    doubt = "" if lead >= CLEAR_LEAD_NATS else ", too little to tell them apart"
    return [
        f"If everyone follows one model, {first['model']} leads {second['model']} "
        f"by {lead:.1f} nats{doubt}.",
        f"If people differ, the probability that {commonest['model']} is the commonest model "
        f"is {commonest['protected_exceedance']:.2f}.",
        results.conclusion.text,
    ]


def show(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format="{:.2f}".format)
