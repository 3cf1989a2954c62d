"""Replace one stage. This robot knows from its map which room it is in.

python examples/own_stage.py                       prints one frame's result
python examples/own_stage.py --ros-args -p hand:=franka    runs the nodes with that stage
"""

import sys

import numpy as np

from affordance_ros import Config, Pipeline
from affordance_ros.knowledge import load_knowledge
from affordance_ros.pipeline import load_stages
from affordance_ros.pipeline.interfaces import RoomStage
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import builtin_scene
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import Embeddings


def known_room(name: str) -> RoomStage:
    rooms = list(load_knowledge("").vocabulary.rooms)

    def stage(embeddings: Embeddings) -> Array:
        posterior = np.zeros(1 + len(rooms))  # the first is for "no room shows"
        posterior[1 + rooms.index(name)] = 1
        return posterior

    return stage


if "--ros-args" in sys.argv:
    from affordance_ros.ros.main import main

    main("all", sys.argv[1:], room=known_room("office"))

config = Config()
pipeline = Pipeline(config, load_stages(config, room=known_room("office")))
result = pipeline.process(render(builtin_scene()).frame)
print(result.room.label)
for thing in result.objects:
    print(thing.identity.affordance.explanation)
