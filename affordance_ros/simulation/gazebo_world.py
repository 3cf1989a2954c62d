"""The built-in scene as a world for Gazebo Harmonic or later, with an RGB-D camera."""

import math
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.simulation.mesh import Mesh, save_obj
from affordance_ros.simulation.render import Camera, look_at
from affordance_ros.simulation.scene import Scene, builtin_scene
from affordance_ros.types.basic import Array

# Gazebo's sensors look along +x with z up, whatever their frame is called.
OPTICAL_FROM_SENSOR = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])

WORLD = """<?xml version="1.0"?>
<sdf version="1.9">
  <world name="table">
    <physics name="coarse" type="ignored"><max_step_size>0.01</max_step_size></physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <scene><ambient>0.6 0.6 0.6 1</ambient><shadows>false</shadows></scene>
    <light name="lamp" type="directional">
      <diffuse>0.7 0.7 0.7 1</diffuse><direction>-0.5 0.5 -0.9</direction>
    </light>
    <model name="camera">
      <static>true</static>
      <pose>{pose}</pose>
      <link name="link">
        <sensor name="rgbd" type="rgbd_camera">
          <topic>rgbd_camera</topic>
          <update_rate>10</update_rate>
          <always_on>true</always_on>
          <!-- Jetty labels the images with frame_id; Harmonic and Ionic with optical_frame_id. -->
          <frame_id>{frame}</frame_id>
          <camera>
            <optical_frame_id>{frame}</optical_frame_id>
            <horizontal_fov>{fov_rad}</horizontal_fov>
            <image><width>{width}</width><height>{height}</height></image>
            <clip><near>0.1</near><far>10</far></clip>
          </camera>
        </sensor>
      </link>
    </model>{models}
  </world>
</sdf>
"""
MODEL = """
    <model name="{name}">
      <static>true</static>
      <pose>{pose}</pose>
      <link name="link">
        <visual name="visual"><geometry><mesh><uri>{mesh}</uri></mesh></geometry></visual>
        <collision name="collision"><geometry><mesh><uri>{mesh}</uri></mesh></geometry></collision>
      </link>
    </model>"""


def write_world(folder: Path, scene: Scene, camera: Camera, optical_frame: str) -> Path:
    """Write the meshes and `world.sdf`, and return the latter."""
    models = ""
    for number, body in enumerate(scene.objects + scene.furniture):
        name = f"{body.name}_{number}"
        mesh = _save_mesh(body.mesh, folder / name).relative_to(folder)
        models += MODEL.format(name=name, pose=_pose(body.world_from_object), mesh=mesh)
    lens, path = camera.intrinsics, folder / "world.sdf"
    path.write_text(
        WORLD.format(
            pose=_pose(camera.world_from_camera @ OPTICAL_FROM_SENSOR),
            frame=optical_frame,
            fov_rad=2 * math.atan(lens.width / 2 / lens.fx),
            width=lens.width,
            height=lens.height,
            models=models,
        )
    )
    return path


def _save_mesh(mesh: Mesh, folder: Path) -> Path:
    """Gazebo caches textures by their bare file names, so each needs one of its own."""
    path = save_obj(mesh, folder)
    texture = (folder / "texture.jpg").rename(folder / f"{folder.name}.jpg")
    material = path.with_suffix(".mtl")
    material.write_text(material.read_text().replace("texture.jpg", texture.name))
    return path


def _pose(matrix: Array) -> str:
    """SDF's x y z roll pitch yaw."""
    angles = Rotation.from_matrix(matrix[:3, :3]).as_euler("xyz")
    return " ".join(f"{value:.6f}" for value in (*matrix[:3, 3], *angles))


def main(folder: str, optical_frame: str) -> None:
    """For the launch file: print the world's path, then the camera's x y z qx qy qz qw."""
    camera = look_at()
    world = write_world(Path(folder), builtin_scene(), camera, optical_frame)
    pose = camera.world_from_camera
    print(world, *pose[:3, 3], *xyzw_from_matrix(pose[:3, :3]), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
