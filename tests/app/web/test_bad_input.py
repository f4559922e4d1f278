"""Generated bad input gets a refusal, never a crash."""

import contextlib
import json
import tomllib
from urllib.parse import quote

import numpy as np
import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from catlab.app.design import builtin_names, parse_study, read_source
from catlab.app.design.files import decode_source
from catlab.app.design.plans import build_design
from catlab.app.errors import InputError
from catlab.app.fitting.simulated_runs import simulate_run
from tests.support.limits import capped, under_caps  # noqa: F401
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

EDGES = [0, -1, 2**31, 2**63, 10**30, 1e308, float("inf"), float("nan"), "", "\x00", "a" * 9000]
SCALARS = st.sampled_from(EDGES) | st.booleans() | st.integers() | st.floats() | st.text()


def nested(scalars):
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
        max_leaves=5,
    )


@st.composite
def spoiled(draw, value, junk):
    """The value with one part, at any depth, replaced by junk."""
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(junk)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(spoiled(value[key], junk))
    return copy


JSON_JUNK = nested(SCALARS | st.none() | st.just("\ud800"))


def test_the_caps_stop_a_bomb_and_a_hang():
    with pytest.raises(MemoryError):
        bytearray(2**31)
    with pytest.raises(pytest.fail.Exception, match="CPU time"), capped(cpu_s=0.01):
        while True:
            pass


@pytest.mark.both_databases
def test_participant_endpoints(lab, client):
    add_study(lab, study_source(phases=blocks(1)))
    person = Participant(client).begin()
    event = {"id": "a" * 16, "kind": "hidden", "at_ms": 1, "trial": 1, "detail": {"a": 1}}
    visit = {"visit": "a" * 32}
    bodies = {
        "studies/semi-supervised/visits": visit | {"stage": "arrived"},
        "studies/semi-supervised/runs": visit
        | {"token": "b" * 64, "version": 1, "query": "id=1", "device": {"pixel_ratio": 1}},
        "run/trials": {"trials": person.records()[:2], "events": [event]},
        "run/finish": {"answers": {"technical_problem": False, "comments": ""}},
        "run/withdraw": {},
    }

    @settings(max_examples=250)
    @given(st.data(), st.sampled_from(list(bodies)))
    def post(data, call):
        body = data.draw(spoiled(bodies[call], JSON_JUNK).map(json.dumps) | st.binary())
        response = client.post(f"/api/{call}", data=body, headers=person.headers)
        assert response.status_code < 300 or (
            response.status_code < 500 and response.json["message"]
        )

    @given(st.text(), st.text(), st.text(st.characters(codec="latin-1", exclude_characters="\r\n")))
    def get(name, query, token):
        headers = {"Authorization": f"Bearer {token}"}
        for path in ("/s/", "/assets/", "/api/run/", "/s/semi-supervised?pilot="):
            assert client.get(path + quote(name), headers=headers).status_code < 500
        assert client.get(f"/s/semi-supervised?id={quote(query)}").status_code == 200
        for call in ("run", "run/decisions"):
            assert client.get(f"/api/{call}", headers=headers).status_code == 401

    post()
    get()


@pytest.mark.parametrize("name", builtin_names())
def test_records_of_every_kind_of_phase(lab, client, name):
    add_study(lab, study_source(name))
    person = Participant(client, name).begin()
    records = simulate_run(person.cell, np.random.default_rng(1))
    one_a_phase = {person.cell.trials[r["trial"] - 1].phase: r for r in records}

    @given(st.data(), st.sampled_from(list(one_a_phase.values())))
    def post(data, record):
        body = {"trials": [data.draw(spoiled(record | {"started_at_ms": 1}, JSON_JUNK))]}
        response = client.post("/api/run/trials", data=json.dumps(body), headers=person.headers)
        assert response.status_code in {200, 422}

    post()
    assert person.complete([record | {"started_at_ms": 1} for record in records])["code"]


@pytest.mark.parametrize("name", sorted(set(builtin_names()) - {"supervised", "unsupervised"}))
def test_study_files(name):
    table = tomllib.loads(read_source(name))

    @given(spoiled(table, nested(SCALARS)).filter(lambda value: isinstance(value, dict)))
    def build(spoiled_table):
        with contextlib.suppress(InputError):
            assert build_design(parse_study(tomlkit.dumps(spoiled_table))).cells

    build()


@given(st.binary())
def test_any_bytes_as_a_study_file(content):
    with pytest.raises(InputError):
        parse_study(decode_source(content))
