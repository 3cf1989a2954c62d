"""Our boxes in a planning scene that follows the rules of MoveIt's planning_scene.cpp."""

from dataclasses import replace

import pytest
import ros_rig as rig

# isort: split
messages = pytest.importorskip("moveit_msgs.msg", reason="moveit_msgs is not installed")

from moveit_msgs.srv import GetPlanningScene, GraspPlanning

from affordance_ros.simulation.render import render

Box = messages.CollisionObject


class Scene:
    """ADD replaces a box and keeps its allowed contacts. REMOVE erases both."""

    def __init__(self, observer, *names):
        self.boxes, self.touchable, self.attached = dict.fromkeys(names), set(), set()
        self.asked = 0
        observer.node.create_service(GetPlanningScene, "/get_planning_scene", self._describe)
        observer.listen(Box, "affordance/moveit/collision_objects", self._apply)

    def _apply(self, box):
        if box.operation == Box.ADD:
            self.boxes[box.id] = box
        elif self.boxes.pop(box.id, False) is not False:
            self.touchable.discard(box.id)

    def _describe(self, request, reply):
        self.asked += 1
        scene = reply.scene
        scene.world.collision_objects = [Box(id=name) for name in self.boxes]
        scene.robot_state.attached_collision_objects = [
            messages.AttachedCollisionObject(object=Box(id=name)) for name in self.attached
        ]
        names = scene.allowed_collision_matrix.entry_names = ["finger", *self.boxes]
        scene.allowed_collision_matrix.entry_values = [
            messages.AllowedCollisionEntry(
                enabled=[{a, b} - self.touchable == {"finger"} and a != b for b in names]
            )
            for a in names
        ]
        return reply

    def wait(self, updates):
        then = self.asked
        rig.until(lambda: self.asked > then + updates)


def test_the_scene_keeps_no_ghost_and_loses_no_allowed_contact(stages):
    with rig.Watcher("") as planner:
        theirs = {"table", "left_affordance_1"}
        scene = Scene(planner, "affordance_1", "affordance_77", *theirs)
        scene.touchable.add("affordance_1")  # for another object, before a restart
        with rig.InProcess(stages) as observer:
            observer.add_camera()
            result = observer.settled()
            mug, bottle, apple = (
                f"affordance_{rig.nearest(result, name).id}" for name in ("mug", "bottle", "apple")
            )
            rig.until(lambda: scene.boxes.keys() == {mug, bottle, apple, *theirs})
            assert not scene.touchable

            for name, code in (("", "FAILURE"), ("any", "SUCCESS"), (mug, "SUCCESS")):
                request = GraspPlanning.Request(target=Box(id=name))
                reply = observer.call(GraspPlanning, "affordance/moveit/plan_grasps", request)
                assert reply.error_code.val == getattr(reply.error_code, code)
                assert bool(reply.grasps) == bool(name)

            # The camera looks away, and the boxes stay.
            observer.camera.frame = rig.frame_looking_away()
            observer.next_result(lambda result: not result.objects)
            scene.wait(6)
            assert scene.boxes.keys() == {mug, bottle, apple, *theirs}
            request = GraspPlanning.Request(target=Box(id=mug))
            reply = observer.call(GraspPlanning, "affordance/moveit/plan_grasps", request)
            assert reply.error_code.val == reply.error_code.SENSOR_INFO_STALE

            # Both are taken away, but the gripper may touch the mug.
            scene.touchable.add(mug)
            hidden = render(rig.SCENE.only("bottle")).frame
            observer.camera.frame = replace(hidden, fixed_from_camera=rig.view().world_from_camera)
            rig.until(lambda: apple not in scene.boxes)
            scene.wait(2)
            assert mug in scene.boxes and scene.touchable == {mug}
            scene.touchable.clear()
            rig.until(lambda: mug not in scene.boxes)

            scene.attached.add(bottle)
            scene.boxes.pop(bottle, None)  # as attaching does
            scene.wait(3)
            assert bottle not in scene.boxes
            scene.attached.clear()
            rig.until(lambda: bottle in scene.boxes)
        rig.until(lambda: scene.boxes.keys() == theirs)
