import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import httpx
import pytest

from catlab.app.errors import InputError
from catlab.app.fitting.workers import Workers
from catlab.app.store.lab import open_lab
from tests.support.server import Server
from tests.support.studies import blocks, study_source

ROOT = Path(__file__).parents[2]
FOLDERS = ("app", "migrations", "models", "static", "stimuli", "templates")


def test_the_wheel_holds_every_file_under_one_name_and_serves_from_elsewhere(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {
        f"catlab/{path.relative_to(ROOT)}"
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert names == sources | {"catlab/__init__.py", "catlab/py.typed"}

    env = {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "import catlab; print(catlab.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, env=os.environ | env, text=True)
    with Server(tmp_path, study_source(phases=blocks(1)), "--no-fit-worker", env=env) as server:
        for path in ("/s/semi-supervised", "/admin/login", "/static/dashboard/base.css"):
            assert httpx.get(server.url + path, timeout=60).status_code == 200


def test_instructions_install_from_the_source_since_the_name_on_pypi_is_not_ours():
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    for kind in ("py", "html", "toml"):
        files += [path for folder in FOLDERS for path in (ROOT / folder).rglob(f"*.{kind}")]
    by_name = re.compile(r"catlab\[|\b(install|uv add|uvx|pipx run)(\s+-\S+)*\s+['\"]?catlab\b")
    assert [path for path in files if by_name.search(path.read_text("utf-8"))] == []

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    named = {
        path: set(re.findall(r'install "\.\[(\w+)]"', path.read_text("utf-8"))) for path in files
    }
    assert (
        named[ROOT / "README.md"]
        == set().union(*named.values())
        == set(project["optional-dependencies"])
    )


def test_a_missing_extra_comes_with_its_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=re.escape('pip install ".[dask]"')):
        Workers(scheduler="tcp://127.0.0.1:1").map(abs, [(1,)], "")
    with pytest.raises(InputError, match=re.escape('pip install ".[postgres]"')):
        open_lab(tmp_path, database_url="postgresql://127.0.0.1:1/lab")
