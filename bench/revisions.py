"""Builds of other git revisions, kept beside the installed one."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from runner import HERE

REPOSITORY = HERE.resolve().parent
CACHE = REPOSITORY / "build-revisions"


def commit_of(revision: str) -> str:
    found = subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"],
        cwd=REPOSITORY,
        stdout=subprocess.PIPE,
        text=True,
    )
    if found.returncode != 0:
        sys.exit(f"{revision!r} is not a commit of {REPOSITORY}")
    return found.stdout.strip()


def build(revision: str) -> Path:
    """The folder that holds the revision's `paulium` package. It is built only once.

    The file of a wheel may stand for a revision.
    """
    if revision.endswith(".whl"):
        shutil.rmtree(CACHE / "wheel", ignore_errors=True)
        shutil.unpack_archive(revision, CACHE / "wheel", "zip")
        return CACHE / "wheel"
    commit = commit_of(revision)
    folder = CACHE / commit
    if folder.exists():
        return folder
    print(f"Building {revision} into {folder}. It takes a few minutes.", flush=True)
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory(dir=CACHE) as staging:
        archive = subprocess.check_output(["git", "archive", commit], cwd=REPOSITORY)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        target = Path(staging) / commit
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation"]
        if subprocess.call([*install, "--no-deps", "--target", str(target), source]) != 0:
            sys.exit(f"{revision} did not build")
        # Renamed last, so that a build that was cut short is never reused.
        target.rename(folder)
    return folder
