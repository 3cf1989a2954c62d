"""A slip in a file that users edit is accepted for what it plainly means, or named."""

import pytest

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp.hand import SHIPPED as HANDS
from affordance_ros.grasp.hand import Gripper
from affordance_ros.grasp.rules import Rulebook, load_rules
from affordance_ros.knowledge.vocabulary import SHIPPED, TASKS_FILE, Vocabulary
from affordance_ros.yaml_file import read_yaml

TASKS, OBJECTS, HAND = (TASKS_FILE, Rulebook), (SHIPPED, Vocabulary), (HANDS["franka"], Gripper)


def edited(tmp_path, file, old, new):
    path, schema = file
    assert old in path.read_text()
    (tmp_path / path.name).write_text(path.read_text().replace(old, new, 1))
    return read_yaml(tmp_path / path.name, schema)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (TASKS, "fixture:", "bodypart:", "never.bodypart: .*'body_part'"),
        (TASKS, "handle_thick:", "handle_thik:", "handles.handle_thik: .*'handle_thick'"),
        (TASKS, "states: [free]", "states: [fre]", "move.states: .*'free'"),
        (TASKS, "states: [free]", "states: [in_use]", "move.states: .*'free'"),
        (TASKS, "[central_slices,", "[central_slice,", "move.rules: 'central_slice' is no rule"),
        (TASKS, "fixture:", "Fixture: 1, fixture:", "'fixture' must .* only once"),
        (OBJECTS, "traits: [open,", "traits: [opne,", "traits: .*'open'"),
        (OBJECTS, "{trait: open,", "{trait: opne,", "trait: .*'open'"),
        (OBJECTS, "  cup:", "  Mug:", "'Mug' must .* only once"),
        (HAND, "force_n: 70", "force_n: 70\nforce_n: 7", "'force_n' must .* only once"),
        (HAND, "{open:", "{opened:", "opened: unknown key"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, file, old, new, named):
    with pytest.raises(AffordanceError, match=rf"line \d+: .*{named}"):
        edited(tmp_path, file, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fixture:", "Fixture:"),
        ("handle_above:", "open_above: 0.3\nhandle_above:"),
        ("handle_thick: thick_end", "Handle-Thick: Thick end"),
        ("states: [free]", "states: Free"),
        ("handover:", "Handover:"),
        ("[central_slices,", "[Central slices,"),
    ],
)
def test_names_in_tasks_may_be_spelt_as_people_do(tmp_path, old, new):
    assert edited(tmp_path, TASKS, old, new) == load_rules()
