"""Keep the grasp on an apple up to date, while it is pushed and then a person takes it.

python examples/follow_grasp.py
"""

from affordance_ros import Config, Picker, Pipeline
from affordance_ros.simulation import shapes
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import Body, builtin_scene, pose

still = builtin_scene().only("apple")
pushed = still.move("apple", (0.06, 0.15))
taken = pushed.add(Body("arm", shapes.arm(), pose((0.06, 0.05, 0.07), yaw_deg=90)))

pipeline = Pipeline(Config(hand="franka"))
picker = Picker(pipeline)
frame = render(still).frame
result = pipeline.process(frame)
follower = picker.follow(frame, result, picker.pick(frame, result))

for second, scene in enumerate([still, pushed, pushed, taken], 1):
    frame = render(scene, stamp_ns=second * 10**9).frame
    progress = follower.update(frame, pipeline.process(frame))
    where = progress.option and progress.option.pose[:3, 3].round(3)
    print(f"{progress.status}: {progress.message or where}")
