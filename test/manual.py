"""docs/nodes.md, held against running nodes."""

import re
from importlib.util import find_spec
from pathlib import Path

from rclpy.action import get_action_server_names_and_types_by_node

ROS_OWN = ("rcl_interfaces", "lifecycle_msgs", "type_description", "diagnostic_msgs")


def section(title):
    text = (Path(__file__).parents[1] / "docs" / "nodes.md").read_text()
    level = re.search(rf"^(#+) {title}\n", text, re.M)
    return re.split(rf"^#{{1,{len(level[1])}}} ", text[level.end() :], maxsplit=1, flags=re.M)[0]


def check_node(watcher, name, entries=()):
    """The node offers the topics and services of its entry, or of `entries`, and no others."""
    text = "".join(section(f"`{entry}`") for entry in entries or [name])
    rows = re.findall(r"^\| `([\w/]+)` \| `(\w+/\w+/\w+)`", text, re.M)
    listed = {topic: kind for topic, kind in rows if find_spec(kind.partition("/")[0])}
    graph, namespace = watcher.node, watcher.node.get_namespace()
    asks = graph.get_publisher_names_and_types_by_node, graph.get_service_names_and_types_by_node
    offered = {
        topic.removeprefix(f"{namespace}/"): kind
        for ask in asks
        for topic, (kind,) in ask(name, namespace)
        if not kind.startswith(ROS_OWN) and "/_action/" not in topic
    }
    actions = get_action_server_names_and_types_by_node(graph, name, namespace)
    offered |= {action.removeprefix(f"{namespace}/"): kind for action, (kind,) in actions}
    assert listed and offered == listed
