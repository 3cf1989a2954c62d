"""Settings that only the nodes have."""

from dataclasses import dataclass

from affordance_ros.config import Config, check_settings, setting
from affordance_ros.io.settings import InputConfig


@dataclass(frozen=True)
class NodeConfig:
    reliability: str = setting(
        "auto",
        "QoS of the camera's subscriptions; auto matches each publisher",
        choices=("auto", "reliable", "best_effort"),
    )
    max_age_s: float = setting(
        1.0,
        "an older frame gives no result and no answer from the grasp service",
        limits=(0.05, 60.0),
        live=True,
    )
    record: str = setting("", "new folder for a bag of the camera's messages and the results")
    autostart: bool = setting(True, "configure and activate without a lifecycle manager")

    def __post_init__(self) -> None:
        check_settings(self)


SETTINGS = (InputConfig, Config, NodeConfig)
"""Each field is a parameter, an option of `affordance up` and an argument of the launch files."""
