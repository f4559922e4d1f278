"""The tutorial's commands run as they are printed, and the reference leaves nothing out."""

import re
import shlex
import tomllib
from pathlib import Path

import httpx
import pandas as pd
import tomlkit
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.design import Study, parse_study
from catlab.app.design.phases import KINDS, phase_class
from catlab.app.design.plans import build_design
from catlab.app.design.readiness import opening_problems
from catlab.app.design.text import default_text
from catlab.app.web.factory import create_app
from catlab.stimuli import FAMILIES, family_class
from docs.update_study_file import PAGE, updated_page
from tests.support.manual import code_blocks
from tests.support.own_images import image_files, write_folder
from tests.support.participant import Participant
from tests.support.server import Server
from tests.support.studies import merged

TUTORIAL = PAGE.with_name("tutorial.md")


def test_the_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == updated_page(), "Run: python docs/update_study_file.py"


def test_the_reference_explains_every_setting_and_text():
    page = PAGE.read_text("utf-8")
    models = [Study, *map(family_class, FAMILIES), *map(phase_class, KINDS)]
    schemas = [model.model_json_schema() for model in models]
    tables = schemas + [each for schema in schemas for each in schema.get("$defs", {}).values()]
    for name in {name for table in tables for name in table.get("properties", ())}:
        assert re.search(rf"[`.\[]{name}(`|\]| =)", page), name
    assert not [key for key in default_text() if f"`{key}`" not in page]
    assert not re.findall(r".*\|  \|$", page, re.MULTILINE), "a setting has no description"


def test_the_references_example_could_open():
    ((_, source),) = code_blocks(PAGE)
    assert not opening_problems(build_design(parse_study(source)))


def test_the_tutorial_leads_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "bird-images", image_files())
    (_, install), *blocks = code_blocks(TUTORIAL)
    assert install.endswith("pip install .\n")  # which test_installing.py covers
    start = next(n for n, (_, text) in enumerate(blocks) if text.startswith("catlab serve"))
    for block in blocks[:start]:
        follow(*block)
    assert Path("stimuli.png").exists()

    Path("data").symlink_to("catlab-data")  # where Server keeps its lab
    with Server(tmp_path, *blocks[start][1].split()[2:], "--no-fit-worker") as server:
        assert httpx.get(f"{server.url}/s/birds").status_code == 200
        assert "/s/stripes?PROLIFIC_PID={{%PROLIFIC_PID%}}" in follow(*blocks[start + 1])
        client = create_app(server.lab).test_client()
        for number in range(3):
            Participant(client, "stripes", query=f"PROLIFIC_PID={number}").begin().complete()
        for block in blocks[start + 2 :]:
            follow(*block)
        assert '"state": "closed"' in httpx.get(f"{server.url}/s/stripes?PROLIFIC_PID=9").text
    assert len(pd.read_csv("stripes-report/participants.csv")) == 3
    assert "<h2>Methods</h2>" in Path("stripes-report/report.html").read_text("utf-8")


def follow(language, text):
    """Runs a block's commands, or makes its edits. Gives the last command's output."""
    if language == "toml":
        file = Path("stripes.toml")
        table, changes = tomllib.loads(file.read_text("utf-8")), tomllib.loads(text)
        return file.write_text(tomlkit.dumps(merged(table, changes)), "utf-8")
    for program, *arguments in map(shlex.split, text.splitlines()):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert (program, result.exit_code) == ("catlab", 0), result.output
    return result.output
