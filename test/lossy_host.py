"""One end of a link that loses packets: lossy_host.py FD ADDRESS COMMAND...

Run it in a network namespace of its own. The command's only network is a tunnel to the socket FD,
whose other end a second such host holds.
"""

import fcntl
import os
import random
import select
import signal
import struct
import subprocess
import sys

LOSS = 0.02
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001

wire, address, command = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
tunnel = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH22x", b"lossy", TUN_WITHOUT_HEADER))
for step in (
    "link set lo up",
    "link set lossy up multicast on txqueuelen 5000",
    f"address add {address}/24 dev lossy",
    "route add default dev lossy",
):
    subprocess.run(["ip", *step.split()], check=True)

child, rng = subprocess.Popen(command), random.Random(0)
signal.signal(signal.SIGTERM, lambda *_: child.kill())
os.set_blocking(wire, False)
while child.poll() is None:
    readable = select.select([tunnel, wire], [], [], 0.1)[0]
    if wire in readable:
        os.write(tunnel, os.read(wire, 2048))
    if tunnel in readable and select.select([], [wire], [], 0.001)[1]:
        packet = os.read(tunnel, 2048)
        if rng.random() > LOSS:
            os.write(wire, packet)
sys.exit(child.returncode)
