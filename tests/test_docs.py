"""The docs' Python runs, their links lead somewhere, and the tutorial runs in a Jupyter kernel."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def python_of(page, torch=False):
    """A page's blocks as one script. Those that import PyTorch make a script of their own."""
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))
    return "\n".join(block for block in blocks if ("import torch" in block) == torch)


def run(python, folder):
    script = folder / "page.py"
    script.write_text(python, "utf-8")
    path = os.pathsep.join([str(ROOT), *sys.path])
    done = subprocess.run(
        [sys.executable, script],
        env=os.environ | {"PYTHONPATH": path, "CI": "1"},  # with CI, Hypothesis seeds itself
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [*filter(python_of, PAGES)], ids=lambda page: page.name)
def test_a_pages_blocks_run_in_order(page, tmp_path):
    run(python_of(page), tmp_path)


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch isn't installed")
def test_the_pytorch_blocks_run(tmp_path):
    scripts = [script for page in PAGES if (script := python_of(page, torch=True))]
    assert scripts
    run("\n".join(scripts), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^):#]+)[)#]", re.sub(r"(?s)`.*?`", "", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial():
    import nbclient  # here, so that the other tests need no Jupyter
    import nbformat

    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT, timeout=300)
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert "shape (1000000,), float32, on " in pages
    assert "spread = float(y.nrm2())" in pages
    assert "image/png" in shown[-1]
