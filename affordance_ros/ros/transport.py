"""Fast DDS settings under which whole images arrive, whatever the camera's process uses.

Over shared memory the sender's segment decides, and the default one is smaller than a frame, so a
best-effort camera loses most of its images. Over UDP the receiver's buffers decide: ours.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

PROFILES = Path(__file__).parents[1] / "data" / "dds"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
USERS_OWN = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")
RANGE, LOCALHOST_ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
PROC = Path("/proc")
NEEDED_BUFFER_BYTES = 4 * 2**20


def prefer_udp() -> None:
    """Call before rclpy.init. A user's own DDS set-up is left as it is."""
    env = os.environ
    other_middleware = "fastrtps" not in (env.get("RMW_IMPLEMENTATION") or "fastrtps")
    if other_middleware or any(env.get(name) for name in USERS_OWN):
        return
    profile = "subnet.xml"
    if env.get(RANGE) == "LOCALHOST" or env.get(LOCALHOST_ONLY) == "1":
        if env.get("ROS_STATIC_PEERS"):
            return
        # For either, the middleware would add shared memory again, so the profile takes over.
        profile, env[RANGE] = "localhost.xml", "SYSTEM_DEFAULT"
        env.pop(LOCALHOST_ONLY, None)
    env.update(dict.fromkeys(PROFILE_VARIABLES, str(PROFILES / profile)))


def small_buffers() -> str:
    """The fix, if Linux caps socket buffers below a frame. Reliable images are sent again."""
    with suppress(OSError):  # sandboxes hide these files
        if int((PROC / "sys/net/core/rmem_max").read_text()) < NEEDED_BUFFER_BYTES:
            return (
                "socket buffers are too small for a best-effort camera's images; run "
                "`sudo sysctl -w net.core.rmem_max=16777216`"
            )
    return ""


def full_reassembly() -> str:
    """The fix, if Linux holds so many incomplete datagrams that it drops every large one."""
    with suppress(OSError):
        limit = int((PROC / "sys/net/ipv4/ipfrag_high_thresh").read_text())
        used = re.search(r"FRAG:.* memory (\d+)", (PROC / "net/sockstat").read_text())
        if used and int(used[1]) > 0.9 * limit:
            return (
                "the network loses packets, and pieces of images fill this host's memory for them; "
                "run `sudo sysctl -w net.ipv4.ipfrag_time=3 net.ipv4.ipfrag_high_thresh=134217728`"
            )
    return ""
