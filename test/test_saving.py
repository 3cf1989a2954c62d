"""What we write survives a full disk and a killed process, and plays as it was recorded."""

import os
import stat
from contextlib import closing

import pytest
import yaml
from full_disk import contents, room_for

from affordance_ros.errors import AffordanceError
from affordance_ros.io.bag_writer import BagWriter
from affordance_ros.saving import save_file, save_files


def test_no_file_of_a_set_is_replaced_unless_all_fit(tmp_path):
    small, large = tmp_path / "new" / "small", tmp_path / "new" / "large"
    save_files({small: b"old", large: b"older"})
    with pytest.raises(AffordanceError, match=r"large .*make room"), room_for(100_000):
        save_files({small: b"new", large: bytes(200_000)})
    assert contents(tmp_path) == {small: b"old", large: b"older"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to(file)
    save_file(link, b"new")
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o640)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_plain_file_is_replaced(tmp_path, make):
    make(tmp_path / "special")
    with pytest.raises(AffordanceError, match="not a plain file"):
        save_file(tmp_path / "special", b"new")
    assert not contents(tmp_path)


def test_a_bag_tells_the_player_to_latch_static_tf(tmp_path):
    """Humble and Jazzy read a version 8 bag's offers from a string, with rmw's numbers."""
    transient_local, volatile, reliable = 1, 2, 1
    with closing(BagWriter(tmp_path / "bag")) as writer:
        for topic in ("/tf", "/tf_static", "/robot/tf_static"):
            writer.write(topic, "tf2_msgs/msg/TFMessage", 1, b"\0\1\0\0\0\0\0\0")
        writer.write("/info", "sensor_msgs/msg/CameraInfo", 1, b"", latched=True)
    [bag] = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_bytes()).values()
    assert bag["version"] == 8
    for entry in bag["topics_with_message_count"]:
        topic = entry["topic_metadata"]
        [offer] = yaml.safe_load(topic["offered_qos_profiles"])
        assert offer["durability"] == (volatile if topic["name"] == "/tf" else transient_local)
        assert offer["reliability"] == reliable
        assert offer["deadline"] == offer["lifespan"] == {"sec": 0, "nsec": 0}
