"""Run each page's ``python`` and ``sh`` blocks in order, in an empty folder, and each example.

A block under another language, such as ``text``, is not run. A ``code-block`` with a caption is saved
under that name.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```(python|sh)", p.read_text())], ids=lambda p: p.name)
def test_page(page, tmp_path):
    python = []
    for language, code in re.findall(r"^```(.+?)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if saved := re.match(r":caption: (\S+)\n\n(.*)", code, re.DOTALL):
            (tmp_path / saved[1]).write_text(saved[2])
        elif language == "python":
            python.append(code)
        elif language == "sh" and "venv" not in code:  # .ci/run follows the README's set-up itself.
            run(["bash", "-ec", code], ROOT if "-m bench" in code else tmp_path)
    run([sys.executable, "-c", "\n".join(python)], tmp_path)


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example(example, tmp_path):
    run([sys.executable, example], tmp_path)
