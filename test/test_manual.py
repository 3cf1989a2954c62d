"""The manual's links lead somewhere, and its Python runs as it is printed."""

import json
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def python_blocks(name):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_python_page_sees_asks_picks_and_places(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "test/format1/frames", tmp_path / "frames")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(python_blocks("python.md")), names)
    labels = {item.id: item.identity.name.label for item in names["result"].objects}
    assert labels[names["knife_id"]] == "knife"
    assert names["option"].load.object_id == names["knife_id"]
    assert names["places"].items
    assert len(json.loads(Path("results/results.jsonl").read_text())["objects"]) == 6


def test_the_wrapped_grasp_stage_withholds_only_the_knife():
    names = {}
    exec(python_blocks("python.md")[0] + python_blocks("extending.md")[0], names)
    objects = names["pipeline"].process(names["seen"]).objects
    withheld = {item.identity.name.label: item.grasps.reason for item in objects}
    assert withheld.pop("knife") == "sharp"
    assert withheld and not any(withheld.values())
