"""The family and the phase of the architecture page, added to a copy of catlab as it says."""

import os
import shutil
import subprocess

from tests.support.browser import Player
from tests.support.dashboard import log_in
from tests.support.exports import check_psych_ds, read_exported
from tests.support.manual import ROOT, code_blocks
from tests.support.server import CATLAB, Server

BLOCKS = code_blocks(ROOT / "docs/architecture.md")
TABS = ("", "/setup", "/settings", "/stimuli", "/lists", "/runs")


def extended_copy(package):
    """Gives the number of lines that each file gained, or None for a new file."""
    shutil.copytree(ROOT / "src/catlab", package, ignore=shutil.ignore_patterns("*.nb?"))
    gained = {}
    for language, text in BLOCKS:
        if language in ("python", "js"):
            comment, opening, *lines, _ = text.splitlines(keepends=True)
            file = package / (name := comment.split()[1])
            gained[name] = len(lines) if file.exists() else None
            if file.exists():
                text = file.read_text().replace(opening, "".join([opening, *lines]))
            file.write_text(text)
    return gained


def test_a_family_and_a_phase_need_a_module_and_a_line_each(tmp_path, new_page):
    assert extended_copy(tmp_path / "copy/catlab") == {
        "stimuli/discs.py": None,
        "stimuli/__init__.py": 1,
        "app/design/phases/detect.py": None,
        "app/design/phases/__init__.py": 1,
        "static/player/phases/detect.js": None,
    }
    env = {"PYTHONPATH": str(tmp_path / "copy")}
    options = ("--no-fit-worker", "--web-workers", "1")
    with Server(tmp_path, dict(BLOCKS)["toml"], *options, env=env) as server:
        player = Player(new_page(), server.lab).begin(f"{server.url}/s/discs")
        player.wait_until(
            lambda: player.page.keyboard.press("KeyQ") or player.screen == "questions"
        )
        assert player.finish() == "PILOT"

        page, study = new_page(), f"{server.url}/admin/studies/discs"
        log_in(page, server)
        assert all(page.request.get(study + tab).ok for tab in TABS)
        form = page.request.get(f"{study}/settings").text()
        assert 'name="stimuli.sizes"' in form
        assert 'name="phases.1.wait_ms"' in form
        assert page.request.get(f"{study}/runs/{player.run.participant}").text().count("KeyQ") == 4

    export = [CATLAB, "export", "discs", "--include-pilots", "--data", "data", "--out", "shared"]
    subprocess.run(export, cwd=tmp_path, env=os.environ | env, check=True)
    check_psych_ds(tmp_path / "shared")
    rows = read_exported(tmp_path / "shared", "detect").sort_values("feature_size")
    assert list(rows["category"]) == ["small", "small", "large", "large"]
    assert set(rows["code"]) == {"KeyQ"}
    assert (rows["rt_ms"] > 0).all()
