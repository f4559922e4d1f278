"""Runs the Python code in its argument as if on Windows, as far as catlab and gunicorn can tell.

They find no Unix modules or functions, and cannot rename an open file or open a folder. Other
libraries see the real system, since they have Windows builds.
"""

import builtins
import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil

UNIX_MODULES = {"fcntl", "grp", "pwd", "resource", "termios"}
UNIX_NAMES = {"fork", "nice", "killpg", "getuid", "geteuid", "O_DIRECTORY", "SIGPIPE", "SIGKILL"}
real_import = builtins.__import__


def altered(module, **changes):
    kept = {name: value for name, value in vars(module).items() if name not in UNIX_NAMES}
    return SimpleNamespace(**kept | changes)


def open_no_folder(path, *arguments):
    if Path(path).is_dir():
        raise PermissionError(13, "Permission denied", path)
    return os.open(path, *arguments)


STAND_INS = {
    "os": altered(os, name="nt", open=open_no_folder),
    "signal": altered(signal),
    "sys": altered(sys, platform="win32"),
}


def import_on_windows(name, scope=None, *arguments, **options):
    if (scope or {}).get("__name__", "").startswith(("catlab", "gunicorn")):
        if name in UNIX_MODULES:
            raise ModuleNotFoundError(f"No module named {name!r}")
        if name in STAND_INS:
            return STAND_INS[name]
    return real_import(name, scope, *arguments, **options)


def rename_no_open_file(event, arguments):
    if event == "os.rename":
        path = os.path.realpath(arguments[0])
        if any(file.path == path for file in psutil.Process().open_files()):
            raise PermissionError(13, "The file is being used by another process", path)


if __name__ == "__main__":
    builtins.__import__ = import_on_windows
    sys.addaudithook(rename_no_open_file)
    exec(sys.argv[1])
