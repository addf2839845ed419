"""The docs' Python runs, their links lead somewhere, and the tutorial runs in a Jupyter kernel."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def python_of(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8")))


@pytest.mark.parametrize("page", [*filter(python_of, PAGES)], ids=lambda page: page.name)
def test_a_pages_blocks_run_in_order(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text(python_of(page), "utf-8")
    path = os.pathsep.join([str(ROOT), *sys.path])
    done = subprocess.run(
        [sys.executable, script],
        env=os.environ | {"PYTHONPATH": path},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^):#]+)[)#]", re.sub(r"(?s)`.*?`", "", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial():
    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT, timeout=300)
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert "shape (1000000,), float32, on " in pages
    assert "spread = float(y.nrm2())" in pages
    assert "image/png" in shown[-1]
