"""Fast DDS settings under which whole images arrive, whatever the camera's process uses.

Over shared memory the sender's segment decides, and the default one is smaller than a frame, so a
best-effort camera loses most of its images. Over UDP the receiver's buffer decides: ours.
"""

import os
from pathlib import Path

PROFILES = Path(__file__).parents[1] / "data" / "dds"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
USERS_OWN = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")
RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def prefer_udp() -> None:
    """Call before rclpy.init. A user's own DDS set-up is left as it is."""
    env = os.environ
    other_middleware = "fastrtps" not in env.get("RMW_IMPLEMENTATION", "fastrtps")
    if other_middleware or any(env.get(name) for name in USERS_OWN):
        return
    profile = "subnet.xml"
    if env.get(RANGE) == "LOCALHOST":
        if env.get("ROS_STATIC_PEERS"):
            return
        # For LOCALHOST the middleware would add shared memory again, so the profile takes over.
        profile, env[RANGE] = "localhost.xml", "SYSTEM_DEFAULT"
    env.update(dict.fromkeys(PROFILE_VARIABLES, str(PROFILES / profile)))
