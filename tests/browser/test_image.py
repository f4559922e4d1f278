"""The Dockerfile, built and run by Buildah. It needs root, so `make test-image` runs it alone."""

import json
import os
import platform
import shutil
import ssl
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from catlab.app.store.lab import open_lab
from tests.support.browser import Player, quick_source
from tests.support.postgres import free_port
from tests.support.server import answers, wait_for

pytestmark = [pytest.mark.image, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]


def run(*command):
    """Gives the output, which pytest also shows on a failure."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    done.check_returncode()
    return done.stdout.strip()


@pytest.fixture
def buildah(monkeypatch):
    """The command, with a store of its own that goes when the test ends."""
    assert os.geteuid() == 0, "Building the image needs root; run `make test-image`"
    monkeypatch.setenv("BUILDAH_ISOLATION", "chroot")  # which, like vfs, works in a container
    with tempfile.TemporaryDirectory(prefix="catlab-image-") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield (
            "buildah",
            "--storage-driver=vfs",
            f"--root={folder}/store",
            f"--runroot={folder}/run",
        )


def make_base(buildah):
    """This machine's Debian, from apt's own mirror, with Python and no compiler."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    sources = ("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirror = run(*sources, f"Release: {release}").split()[0]
    container = run(*buildah, "from", "scratch")
    root = Path(run(*buildah, "mount", container))
    run("debootstrap", "--variant=minbase", "--include=python3,python3-venv", release, root, mirror)
    assert not [name for name in ("cc", "gcc", "clang") if (root / "usr/bin" / name).exists()]
    shutil.rmtree(root / "var/cache/apt/archives")  # every stage of the build copies the base
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/authorities.pem")
    trust = [f"--env={name}=/etc/authorities.pem" for name in ("SSL_CERT_FILE", "PIP_CERT")]
    run(*buildah, "config", *trust, container)
    return run(*buildah, "commit", "--quiet", "--rm", container)


@contextmanager
def serving(command, url):
    with psutil.Popen(command, stdin=subprocess.DEVNULL) as server:

        def is_healthy():
            assert server.poll() is None, "The container stopped"
            return answers(f"{url}/healthz") == 200

        try:
            wait_for(is_healthy, "the container", timeout_s=240)
            yield
        finally:
            # Parents go first, or they would restart their jobs.
            processes = [server, *server.children(recursive=True)] if server.is_running() else []
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_the_image_builds_without_a_compiler_and_a_participant_finishes(buildah, new_page):
    base = f"BASE_IMAGE={make_base(buildah)}"
    run(*buildah, "build", "--pull-never", "--build-arg", base, "--tag", "catlab", ROOT)
    config = json.loads(run(*buildah, "inspect", "--type=image", "catlab"))["OCIv1"]["config"]
    container = run(*buildah, "from", "--pull-never", "catlab")
    run(*buildah, "config", "--volume=/data-", container)  # a plain folder, which the test can read
    data = Path(run(*buildah, "mount", container)) / "data"
    inside = (*buildah, "run", container, "--")
    catlab = (*inside, *config["Entrypoint"])
    assert run(*inside, "id", "-u") == "10001"
    run(*inside, "python", "-c", "import psycopg")

    (data / "short.toml").write_text(quick_source(name="short", models={"compare": []}))
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    serve = (*catlab, *config["Cmd"], "short.toml", "--host=127.0.0.1", f"--port={port}")
    with serving(serve, url):
        run(*catlab, "status", "short", "open")
        lab = open_lab(data, create=False)
        with closing(lab.db):
            player = Player(new_page(), lab)
            player.begin(f"{url}/s/short").answer(1, 2, 3, 4)
            assert player.finish()
            assert (player.run.state, len(player.records())) == ("complete", 4)
            player.wait_until(lambda: player.run.live_trials == 4)
