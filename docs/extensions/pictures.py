"""Runs the examples of each page that draws, and shows every picture below its example."""

import os
import re
import subprocess
import sys
from pathlib import Path

from sphinx.application import Sphinx

_EXAMPLE = re.compile(r"^```python\n(.*?)^```\n", re.DOTALL | re.MULTILINE)
_PICTURE = re.compile(r'savefig\("([^"]+)"')


def _add_pictures(app: Sphinx, page: str, source: list[str]) -> None:
    program = "\n".join(_EXAMPLE.findall(source[0]))
    if not _PICTURE.search(program):
        return
    folder = Path(app.doctreedir, "pictures", page)
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [sys.executable, "-c", program],
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "agg"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    place = "/" + os.path.relpath(folder, app.srcdir)

    def with_pictures(example: re.Match[str]) -> str:
        names = _PICTURE.findall(example[1])
        return example[0] + "".join(f"\n![The example's {n}]({place}/{n})\n" for n in names)

    source[0] = _EXAMPLE.sub(with_pictures, source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", _add_pictures)
