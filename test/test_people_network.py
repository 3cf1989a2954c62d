"""The body network against transformers' DINOv2, its fast path against fp32, and its training."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from test_people_states import REACHED, shoot
from transformers import Dinov2Model

from affordance_ros.people.finder import BACKBONE_MODEL, body_spec, network_input
from affordance_ros.people.network import Backbone, BodyNetwork, load_network
from affordance_ros.runtime import model_folder
from affordance_ros.runtime.torch_backend import TorchNetwork
from affordance_ros.simulation.skin import MONK_RGB, recolor
from affordance_ros.training.people import fit
from affordance_ros.training.people.pictures import (
    SKIN,
    THING,
    Picture,
    read_pictures,
    write_pictures,
)

WEIGHTS = model_folder(BACKBONE_MODEL) / "model.safetensors"


@pytest.fixture(scope="module")
def view():
    return shoot(REACHED)


@torch.inference_mode()
def test_the_untrained_backbone_is_dinov2():
    pixels = torch.randn(1, 3, 84, 112, generator=torch.Generator().manual_seed(0))
    reference = Dinov2Model.from_pretrained(WEIGHTS.parent)(pixels, output_hidden_states=True)
    ours = Backbone(load_file(WEIGHTS), 12)(pixels)
    torch.testing.assert_close(ours[10], reference.hidden_states[11][:, 1:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("columns", [slice(None), slice(0, 130)], ids=["wide", "tall"])
def test_the_fast_path_agrees_with_fp32(stages, view, columns):
    color = np.ascontiguousarray(view.frame.color[:, columns])
    exact = TorchNetwork(body_spec(), "cpu", fast=False)(network_input(color)[None])[0][0, 0] > 0.5
    fast = stages.people(color).people > 0.5
    assert (exact & fast).sum() > 0.95 * (exact | fast).sum() > 50


def test_recoloured_skin_has_the_tone_and_nothing_else_changes(view):
    arm = view.labels == 3
    for rgb in MONK_RGB:
        color = recolor(view.frame.color, arm, rgb)
        np.testing.assert_allclose(np.percentile(color[arm], 70, axis=0), rgb, atol=8)
        assert (color == view.frame.color)[view.labels == 2].all()


def test_training_changes_every_update_and_its_file_gives_the_same_answer(
    view, tmp_path, monkeypatch
):
    labels = np.array([0, THING, THING, SKIN], np.uint8)[view.labels]
    sources = ("arms", "coco", "empty", "egohands")
    write_pictures(tmp_path / "all.zip", [Picture(s, view.frame.color, labels) for s in sources])
    pictures = read_pictures(tmp_path / "all.zip")
    assert (pictures[0].labels == labels).all()
    monkeypatch.setattr(fit, "SHAPES", ((5, 4),))
    monkeypatch.setattr(fit, "LEARNING_RATE", 1e-2)
    torch.manual_seed(0)
    network = BodyNetwork(load_file(WEIGHTS), 4)
    fit.fit(network, pictures, 3, 2, 0)
    save_file(network.state_dict(), tmp_path / "head.safetensors")
    color = torch.tensor(view.frame.color[None, :224:2, :280:2])
    with torch.inference_mode():
        trained = network(color)[0]
        torch.testing.assert_close(
            load_network(WEIGHTS, tmp_path / "head.safetensors")(color)[0],
            trained,
            atol=1e-3,
            rtol=0,
        )
    assert all(own.any() for name, own in network.state_dict().items() if name.endswith(".up"))
