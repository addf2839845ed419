"""Sphinx's settings. `make docs` builds the README, the pages and the reference as one site.

The source folder is the repository's root, so links work the same in the site and in a clone.
"""

import inspect
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, DTypeLike, NDArray
from sphinx.util import logging
from sphinx.util.typing import stringify_annotation

import gpuarray

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

import write_reference  # noqa: E402

project = "gpuarray"
release = gpuarray.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst"]
exclude_patterns = [".*", "build"]  # or Sphinx would search all of .venv
myst_heading_anchors = 3
default_role = "code"  # docstrings put code in single backticks, as Markdown does
add_module_names = False
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 100
html_theme = "furo"
html_title = f"gpuarray {release}"
html_copy_source = False
html_show_copyright = False

# At run time an alias is its long expansion, and an array is the core's private class.
TYPES = {
    "DTypeLike": DTypeLike,
    "ArrayLike": ArrayLike,
    "numpy.ndarray": NDArray[Any],
    "DeviceArray": gpuarray.primitives.DeviceArray,
}


def as_written(text):
    """Part of a signature, with its types and defaults as a programmer would write them."""
    for name, annotation in TYPES.items():
        text = text.replace(stringify_annotation(annotation, "smart"), name)
    text = re.sub(r"<class '([\w.]+)'>", r"\1", text)
    return re.sub("<object object>|<no value>", "...", text)


def tidy_signature(app, what, name, thing, options, signature, returns):
    return signature and as_written(signature), returns and as_written(returns)


def add_contents(app, name, source):
    """The site's menu has the pages of the README's table in their order, then any others."""
    if name == root_doc:
        listed = re.findall(r"\]\(([\w/]+)\.md\)", source[0].partition("## Documentation")[2])
        pages = dict.fromkeys([*listed, *sorted(app.env.found_docs)])
        menu = [page for page in pages if page != root_doc and "reference/" not in page]
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *menu, "docs/reference/index", "```"])


def check_reference(app, environment):
    """Autodoc can pass over a name in silence."""
    shown = environment.domains["py"].objects
    for module in write_reference.own_modules():
        for name, thing in write_reference.own_names(module).items():
            is_class = inspect.isclass(thing) and thing.__name__ == name
            members = write_reference.members(thing) if is_class else []
            for path in name, *(f"{name}.{member}" for member in members):
                if f"{module.__name__}.{path}" not in shown:
                    logging.getLogger(__name__).warning(f"no entry for {module.__name__}.{path}")


def add_front_page(app, error):
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    write_reference.write(DOCS / "reference")
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-signature", tidy_signature)
    app.connect("env-check-consistency", check_reference)
    app.connect("build-finished", add_front_page)
