"""Ask which object a Franka should take first, how, and where to put it down.

python examples/pick_and_place.py      needs pip install '.[reach,simulation]'
"""

import numpy as np

from affordance_ros import Arm, ArmState, Config, Picker, PickRequest, Pipeline, PlaceRequest
from affordance_ros.simulation.arm import JOINTS, READY, example_urdf
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import builtin_scene, pose

np.set_printoptions(precision=3, suppress=True)
arm = Arm(example_urdf("panda.urdf"), hand="panda")
pipeline = Pipeline(Config(hand="panda"))
picker = Picker(pipeline, arm)

# On a robot, these come from the camera, /joint_states and TF.
seen = render(builtin_scene(), noise_seed=0)
base_from_camera = pose((0.55, 0, 0), yaw_deg=180) @ seen.world_from_camera
state = ArmState(dict(zip(JOINTS, READY, strict=True)), base_from_camera)

frame = arm.filtered(seen.frame, state)
result = pipeline.process(frame)
pick = picker.pick(frame, result, PickRequest(count=8, min_score=0.5), state)
print(pick.message)
for option in pick.options:
    places = picker.place(frame, result, PlaceRequest(option.load), state)
    if places.items:
        best = places.items[0]
        print("go to", (base_from_camera @ option.pre_grasp)[:3, 3], option.motion.approach[0])
        print("close at", (base_from_camera @ option.pose)[:3, 3], option.motion.approach[-1])
        print("put it down at", (base_from_camera @ best.pose)[:3, 3], best.motion.approach[-1])
        break
