"""The server installs without a compiler: uv.lock has a Linux wheel for all that it needs."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.markers import Marker
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parents[2]
PYTHONS = {"3.11", "3.12", "3.13", "3.14", "3.15"}
IMAGE_PYTHON = re.search(r"BASE_IMAGE=python:([\d.]+)", (ROOT / "Dockerfile").read_text())[1]
GLIBC_MINOR = 36  # Debian 12's, as in the image


@pytest.fixture
def packages():
    return tomllib.loads((ROOT / "uv.lock").read_text())["package"]


def needed(packages, environment):
    """What catlab with its postgres extra installs, by name."""
    found, seen, waiting = {}, set(), [{"name": "catlab", "extra": ["postgres"]}]
    while waiting:
        need = waiting.pop()
        if "marker" in need and not Marker(need["marker"]).evaluate(environment):
            continue
        (package,) = [
            each
            for each in packages
            if each["name"] == need["name"] and need.get("version") in (None, each["version"])
        ]
        found[package["name"]] = package
        parts = {None: package.get("dependencies", []), **package.get("optional-dependencies", {})}
        for extra in (None, *need.get("extra", ())):
            if (package["name"], extra) not in seen:
                seen.add((package["name"], extra))
                waiting += parts[extra]
    del found["catlab"]
    return found


def without_wheel(packages, python, machine):
    version = tuple(map(int, python.split(".")))
    name = f"cp{python.replace('.', '')}"
    platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(5, GLIBC_MINOR + 1)]
    platforms.append(f"manylinux2014_{machine}")
    usable = {*cpython_tags(version, [name], platforms), *compatible_tags(version, name, platforms)}
    environment = {
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    return [
        name
        for name, package in needed(packages, environment).items()
        if not any(usable & tags_of(wheel) for wheel in package.get("wheels", ()))
    ]


def tags_of(wheel):
    return parse_wheel_filename(wheel["url"].rpartition("/")[2])[3]


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize("python", sorted(PYTHONS | {IMAGE_PYTHON}))
def test_every_dependency_of_the_server_has_a_linux_wheel(packages, python, machine):
    assert without_wheel(packages, python, machine) == []


@pytest.mark.parametrize(("gone", "python"), [("aarch64", "3.11"), ("cp313", "3.13")])
def test_a_lack_is_noticed_even_in_the_extra_of_an_extra(packages, gone, python):
    (binary,) = [each for each in packages if each["name"] == "psycopg-binary"]
    binary["wheels"] = [wheel for wheel in binary["wheels"] if gone not in wheel["url"]]
    assert without_wheel(packages, python, "aarch64") == ["psycopg-binary"]
    assert without_wheel(packages, "3.12", "x86_64") == []
