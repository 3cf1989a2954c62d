"""The published method: its network, checkpoint, angles, losses and annotations."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import savemat
from scipy.spatial.transform import Rotation
from torch.nn import functional

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.orient import Orienter
from affordance_ros.orient.color import IMAGENET_MEAN, IMAGENET_STD, released_input
from affordance_ros.orient.posecontrast import load_released
from affordance_ros.orient.viewpoint import angles_from_axes, axes_from_angles
from affordance_ros.orient.viewpoint_head import ViewpointHead
from affordance_ros.runtime.torch_backend import TorchNetwork
from affordance_ros.training.orient import losses
from affordance_ros.training.orient.photos import Label, Photo, augmented, viewpoint_photos
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Identity, Scored


class EagerRuntime:
    """Spares the test a conversion of ResNet-50."""

    def load(self, spec):
        return TorchNetwork(spec, "cpu", fast=False)


def resnet_50(pixels):
    """Random weights under torchvision's names, and the features that its ResNet-50 gives."""
    torch.manual_seed(0)
    weights = {"fc.weight": torch.zeros(128, 2048)}

    def layer(x, conv, norm, channels, size, stride=1):
        kernel = torch.randn(channels, x.shape[1], size, size) / (size * x.shape[1] ** 0.5)
        numbers = torch.rand(4, channels) + torch.tensor([[-0.5], [0.5], [0.5], [-0.5]])
        names = (f"{norm}.{name}" for name in ("running_mean", "running_var", "weight", "bias"))
        weights.update({f"{conv}.weight": kernel, **dict(zip(names, numbers, strict=True))})
        return functional.batch_norm(
            functional.conv2d(x, kernel, None, stride, size // 2), *numbers
        )

    x = functional.max_pool2d(layer(pixels, "conv1", "bn1", 64, 7, 2).relu(), 3, 2, 1)
    for stage, blocks in enumerate((3, 4, 6, 3), 1):
        for block in range(blocks):
            at, width = f"layer{stage}.{block}.", 32 * 2**stage
            stride = 2 if stage > 1 and not block else 1
            y = layer(x, f"{at}conv1", f"{at}bn1", width, 1).relu()
            y = layer(y, f"{at}conv2", f"{at}bn2", width, 3, stride).relu()
            if not block:
                x = layer(x, f"{at}downsample.0", f"{at}downsample.1", 4 * width, 1, stride)
            x = (x + layer(y, f"{at}conv3", f"{at}bn3", 4 * width, 1)).relu()
    return weights, x.mean((2, 3))


@torch.no_grad()
def test_a_released_checkpoint_answers_through_the_stage(tmp_path):
    pixels = torch.randn(1, 3, 96, 96)
    backbone, features = resnet_50(pixels)
    head = ViewpointHead().state_dict()
    # Azimuth 90 (facing left), elevation 30 and no in-plane turn, each as a bin and an offset.
    for angle, best, offset in (("azi", 5, 1.0), ("ele", 8, 0.0), ("inp", 12, 0.0)):
        head[f"fc_cls_{angle}.bias"][best] = 50
        head[f"fc_reg_{angle}.weight"].zero_()
        head[f"fc_reg_{angle}.bias"].fill_(offset)
    torch.save({"epoch": 14, "net_feat": backbone, "net_vp": head}, tmp_path / "ckpt.pth")
    loaded = load_released(tmp_path / "ckpt.pth").net_feat(pixels)
    torch.testing.assert_close(loaded, features, rtol=1e-4, atol=1e-4)
    orient = Orienter(EagerRuntime(), Config(orient_checkpoint=str(tmp_path / "ckpt.pth")))
    segment = Segment((5, 5, 40, 60), np.empty((0, 3), np.float32), None, None, 0.0, None)
    identity = Identity(traits=(Scored("has_up", 1), Scored("has_front", 1)))
    frame = Frame(np.zeros((64, 64, 3), np.uint8))
    (found,) = orient(frame, Segmentation((segment,), None, None, None), None, (identity,))
    assert found.front == pytest.approx((-1, 0, 0), abs=0.03)
    assert found.up == pytest.approx((0, -math.sqrt(0.75), -0.5), abs=0.01)


def test_a_foreign_checkpoint_is_refused_and_runs_nothing(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for number, content in enumerate([{"net_feat": Touch()}, {"net_feat": {}, "net_vp": {}}, []]):
        torch.save(content, tmp_path / f"{number}.pth")
        with pytest.raises(AffordanceError, match="not a PoseContrast checkpoint"):
            load_released(tmp_path / f"{number}.pth")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(AffordanceError, match="is not a file"):
        Orienter(EagerRuntime(), Config(orient_checkpoint=str(tmp_path / "missing.pth")))


def test_the_released_input_is_centred_on_black():
    white = np.full((100, 100, 3), 255, np.uint8)
    image = (
        released_input(white, (-20, 10, 50, 35)).transpose(1, 2, 0) * IMAGENET_STD + IMAGENET_MEAN
    )
    expected = np.zeros((224, 224, 3))
    expected[56:168] = 1
    np.testing.assert_allclose(image, expected, atol=1e-6)


def test_angles_follow_the_pascal3d_formula():
    angles = np.random.default_rng(0).uniform((0, 1, 0), (360, 179, 360), (200, 3))
    turns = np.column_stack([-angles[:, 0], angles[:, 1] - 180, angles[:, 2] - 180])
    rotations = Rotation.from_euler("zxz", turns, degrees=True)
    front, up = axes_from_angles(angles)
    np.testing.assert_allclose(front, rotations.apply((0, -1, 0)), atol=1e-9)
    np.testing.assert_allclose(up, rotations.apply((0, 0, 1)), atol=1e-9)
    np.testing.assert_allclose(angles_from_axes(front, up), angles, atol=1e-6)


def test_the_contrastive_loss_weights_negatives_by_rotation():
    rotations = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(6, 3)))
    matrices = torch.tensor(rotations.as_matrix())
    distances = losses.pose_distances(matrices[..., 0], matrices[..., 2])
    a, b = torch.nn.functional.normalize(torch.randn(2, 6, 8, dtype=torch.float64), dim=-1)
    terms = []
    for i in range(6):
        weights = (rotations[i].inv() * rotations).magnitude() / math.pi
        negative = sum(weights[j] * math.exp(2 * a[i] @ a[j]) for j in range(6))
        terms.append(math.log(1 + negative / math.exp(2 * a[i] @ b[i])))
    loss = losses.pose_contrastive_loss(3 * a, b, distances)
    assert float(loss) == pytest.approx(np.mean(terms), abs=1e-6)


def test_the_viewpoint_loss_is_least_at_the_truth_and_skips_missing_angles():
    outputs = [torch.zeros(1, bins, requires_grad=True) for bins in (24, 12, 24) * 2]
    optimiser = torch.optim.SGD(outputs, lr=0.1)
    for _ in range(30):
        optimiser.zero_grad()
        losses.viewpoint_loss(outputs, torch.tensor([[math.nan, 100.0, 359.0]])).backward()
        optimiser.step()
    assert not outputs[0].any()
    for index, truth in ((1, 100), (2, 359)):
        best = outputs[index].argmax()
        assert 15 * (best + outputs[index + 3][0, best]).item() == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize("folder", ["", "car_pascal"], ids=["ObjectNet3D", "Pascal3D+"])
def test_viewpoint_annotations_are_read_in_their_published_layout(tmp_path, folder):
    for name in ("Annotations", "Images"):
        (tmp_path / name / folder).mkdir(parents=True)
    (tmp_path / "Image_sets").mkdir()
    (tmp_path / "Image_sets" / "val.txt").write_text("held\n")
    coarse = {"azimuth_coarse": 180, "elevation_coarse": 0, "theta": 0}
    views = [
        {**coarse, "azimuth": -90.0, "elevation": 0.0, "distance": 4.0},
        {**coarse, "azimuth": 0, "elevation": 0, "distance": 0},
        [],
    ]
    rows = [("car", [1, 2, 30, 20], 0, view) for view in views]
    objects = np.array(rows, [(key, object) for key in ("class", "bbox", "difficult", "viewpoint")])
    for stem in ("kept", "held"):
        savemat(tmp_path / "Annotations" / folder / f"{stem}.mat", {"record": {"objects": objects}})
        Image.new("RGB", (40, 30)).save(tmp_path / "Images" / folder / f"{stem}.JPEG")
    fine, rough = viewpoint_photos(tmp_path)
    assert (fine.path.name, fine.box) == ("kept.JPEG", (1, 2, 30, 20))
    assert fine.label.front == pytest.approx((1, 0, 0))
    assert rough.label.front == pytest.approx((0, 0, -1))
    (tmp_path / "Annotations" / folder / "kept.mat").write_bytes(b"cut short")
    with pytest.raises(AffordanceError, match=r"kept\.mat"):
        viewpoint_photos(tmp_path)


@pytest.mark.parametrize(("mirror", "roll_deg"), [(False, 60), (True, 0), (True, 200)])
def test_augmentation_turns_the_label_with_the_picture(tmp_path, mirror, roll_deg):
    image = np.zeros((100, 100, 3), np.uint8)
    image[45:55, 70:80] = 255
    Image.fromarray(image).save(tmp_path / "dot.png")
    label = Label("test", "dot", "dot", np.array([1.0, 0, 0]), np.array([0, 1.0, 0]))
    photo = Photo(tmp_path / "dot.png", (10, 10, 90, 90), label)
    crop, turned = augmented(photo, mirror, roll_deg, np.random.default_rng(0))
    row, column = np.argwhere(crop[..., 0] > 128).mean(0) - len(crop) / 2
    assert np.dot((column, -row), turned.front[:2]) > 0.97 * math.hypot(row, column)
