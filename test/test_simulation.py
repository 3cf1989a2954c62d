import numpy as np
import open3d as o3d
import pytest

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, lathe, load_scan, plain, save_obj
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene, empty_table, rest

SMALL = {"width": 160, "height": 120}


def world_points(seen):
    cloud = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics)
    return transform_points(seen.world_from_camera, cloud)


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6


def test_depth_lies_on_a_known_sphere_from_any_camera():
    angle = np.linspace(0, np.pi, 60)
    ball = lathe(0.05 * np.column_stack([np.sin(angle), 1 - np.cos(angle)]), plain(200), 120)
    scene = empty_table().add(rest("ball", ball, (0.1, -0.05)))
    for eye, roll_deg in [((0.5, 0.2, 0.3), 0), ((0.1, -0.05, 0.6), 0), ((0.3, -0.4, 0.2), 70)]:
        seen = render(scene, look_at(eye, (0.1, -0.05, 0), roll_deg=roll_deg, **SMALL))
        radii = np.linalg.norm(world_points(seen)[seen.labels == 1] - (0.1, -0.05, 0.05), axis=1)
        assert len(radii) > 300
        assert radii == pytest.approx(0.05, abs=2e-4)
        assert seen.world_from_camera[:3, :3] @ seen.up == pytest.approx((0, 0, 1))


def test_meshes_face_outwards_and_enclose_their_known_volume():
    assert volume(cuboid((0.1, 0.2, 0.3), [plain(0)])) == pytest.approx(0.006)
    cup = shapes.vessel([(0.04, 0), (0.04, 0.05), (0.04, 0.1)], 0.004, plain(0), plain(0))
    assert volume(cup) == pytest.approx(np.pi * (0.04**2 * 0.1 - 0.036**2 * 0.096), rel=0.02)
    assert all(volume(body.mesh) > 0 for body in builtin_scene().objects)
    assert volume(shapes.arm()) > 0


def test_true_poses_put_every_label_inside_its_own_mesh():
    scene = builtin_scene().move("mug", (0.07, -0.19), 30, 90).move("bowl", (-0.05, 0), 0, 180)
    seen = render(scene, look_at(**SMALL))
    cloud = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics)
    for body in scene.objects:
        points = cloud[seen.labels == scene.label(body.name)]
        local = transform_points(invert(seen.camera_from_object[body.name]), points)
        assert len(local) > 50
        assert (local > body.mesh.vertices.min(0) - 1e-3).all()
        assert (local < body.mesh.vertices.max(0) + 1e-3).all()
        assert body.world_mesh.vertices[:, 2].min() == pytest.approx(0)


def test_noise_repeats_and_grows_with_range():
    def errors(height_m, seed):
        camera = look_at((0.01, 0, height_m), (0, 0, 0), fov_deg=20, **SMALL)
        return world_points(render(empty_table(), camera, noise_seed=seed))[..., 2]

    near, far = errors(0.6, 1), errors(1.5, 1)
    np.testing.assert_array_equal(near, errors(0.6, 1))
    assert not np.array_equal(near, errors(0.6, 2), equal_nan=True)
    assert 0.0003 < np.nanstd(near) < 0.0015 < 0.003 < np.nanstd(far) < 0.008
    assert abs(np.nanmean(far)) < 0.001


def test_a_saved_mesh_reads_back_the_same_here_and_in_open3d(tmp_path):
    box = shapes.box()
    path = save_obj(box, tmp_path)
    area = o3d.io.read_triangle_mesh(str(path)).get_surface_area()
    assert area == pytest.approx(2 * (0.05 * 0.13 + 0.05 * 0.18 + 0.13 * 0.18))
    first, second = (
        render(empty_table().add(rest("box", mesh, (0, 0))), look_at(**SMALL)).frame.color
        for mesh in (box, load_scan(tmp_path))
    )
    assert np.abs(first.astype(int) - second).max() < 20


def test_errors_name_the_fix(tmp_path):
    with pytest.raises(AffordanceError, match="use one of mug, bowl"):
        builtin_scene().only("cup")
    (tmp_path / "model.obj").write_text("v 0 0 0\nf 1 1 1\n")
    with pytest.raises(AffordanceError, match="triangles with UVs"):
        load_scan(tmp_path)
