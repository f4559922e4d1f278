"""A study with one of each kind of run, and the rules of Psych-DS."""

import codecs
import csv
import json
import re

import numpy as np
import pandas as pd
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.fitting.simulated_runs import simulate_run
from tests.support.participant import Participant

PSYCH_DS_KEYS = "study|site|subject|session|task|condition|trial|stimulus|description"
PSYCH_DS_NAME = re.compile(rf"(({PSYCH_DS_KEYS})-[a-zA-Z0-9]+_)+data\.csv")


def run_command(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def take_part(client, study="semi-supervised", seed=0, query="", **answers):
    person = Participant(client, study, query).begin(device={"user_agent": "Browser/9.9"})
    records = simulate_run(person.cell, np.random.default_rng(seed))
    person.complete([{"started_at_ms": 1.7e12} | record for record in records], **answers)
    return person


def read_exported(folder, table):
    [path] = folder.glob(f"data/*-{table}_data.csv")
    return pd.read_csv(path)


def files_of(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }


def check_psych_ds(folder):
    description = json.loads((folder / "dataset_description.json").read_bytes())
    assert description["@context"].rstrip("/") == "https://schema.org"
    assert description["@type"] == "Dataset"
    assert description["name"] and description["description"]
    columns = set()
    for path in (folder / "data").iterdir():
        assert PSYCH_DS_NAME.fullmatch(path.name)
        assert not path.read_bytes().startswith(codecs.BOM_UTF8)
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file, strict=True)
        assert all(header) and len(set(header)) == len(header)
        assert all(len(row) == len(header) for row in rows)
        assert pd.read_csv(path).shape == (len(rows), len(header))
        columns |= set(header)
    variables = description["variableMeasured"]
    assert sorted(variable["name"] for variable in variables) == sorted(columns)
    assert all(each["@type"] == "PropertyValue" and each["description"] for each in variables)
    return {fact["name"]: fact["value"] for fact in description["additionalProperty"]}
