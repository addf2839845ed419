"""docs/coverage.md says what the code does."""

import re
import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "write_coverage.py"))


def entries(page):
    """The heading above each function of each module."""
    found = {}
    for section in page.split("\n## ")[1:]:
        for module, names in re.findall(r"^\| `(.*?)` \| (.*) \|$", section, re.MULTILINE):
            found |= {(module, name): section.partition("\n")[0] for name in names.split()}
    return found


def test_the_page_is_current():
    written, current = entries(SCRIPT["PAGE"].read_text("utf-8")), entries(SCRIPT["page"]())
    assert current["gp", "`sum`"] == SCRIPT["DEVICE"]
    assert current["gp.linalg", "`eig`"] == SCRIPT["HOST"]
    # Another release of NumPy has other names, and the page says where unlisted ones run.
    stale = {key for key, place in current.items() if written.get(key, SCRIPT["WARNING"]) != place}
    assert not stale, "run python docs/write_coverage.py"
