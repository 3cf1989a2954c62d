import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from affordance_ros.benchmark.stock import StockDetector
from affordance_ros.detect import DEFAULT_MODEL, Detector
from affordance_ros.detect.detector import detector_spec, network_input
from affordance_ros.encode import ENCODER_MODEL, square_crop
from affordance_ros.encode.encoder import encoder_spec, token_slots
from affordance_ros.encode.network import EncoderNetwork, load_tower
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.detect import average_precision
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.outline.sam import Sam
from affordance_ros.runtime import NetworkSpec, Runtime, model_folder
from affordance_ros.runtime.int8 import measure_ranges, quantize
from affordance_ros.runtime.torch_backend import TorchNetwork
from affordance_ros.types.detection import Detection


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def whole(crops, merge=True):
    """The inputs for crops without masks."""
    return crops, np.ones((len(crops), 10, 10), np.float32), *token_slots(merge)


@pytest.fixture(scope="module")
def crops(builtin):
    return np.stack([square_crop(builtin.frame.color, builtin.box(n)) for n in range(1, 7)])


def test_the_fast_encoder_agrees_with_fp32(stages, crops):
    reference = TorchNetwork(encoder_spec(model_folder(ENCODER_MODEL)), "cpu", fast=False)
    exact, fast = reference(*whole(crops))[0], stages.encode.embed(list(crops))[0]
    assert np.median(cosines(exact, fast)) > 0.98
    assert cosines(exact, fast).min() > 0.9  # rounding may merge other tokens
    assert np.array_equal((exact @ fast.T).argmax(1), range(len(crops)))


@torch.inference_mode()
def test_the_encoder_stays_in_the_space_of_stock_siglip(stages, crops):
    tower, pixels = load_tower(model_folder(ENCODER_MODEL)), torch.from_numpy(crops[:3])
    stock = tower(pixels.permute(0, 3, 1, 2) / 127.5 - 1, interpolate_pos_encoding=True)
    stock = stock.pooler_output.numpy()
    unmerged = EncoderNetwork(tower)(*map(torch.from_numpy, whole(crops[:3], False)))[0].numpy()
    assert cosines(stock, unmerged).min() > 0.9999
    assert cosines(stock, stages.encode.embed(list(crops[:3]))[0]).min() > 0.92
    people = [stages.encode(crop, [(0, 0, 160, 160)], (), False).objects[0] for crop in crops[:3]]
    assert cosines(stock, np.array(people)).min() > 0.97


def test_a_mask_picks_one_of_two_things_in_a_box(stages, crops):
    color, labels = np.hstack(crops[:2]), np.ones((160, 320), np.uint16)
    labels[:, 160:] = 2
    both = stages.encode(color, [(0, 0, 320, 160)] * 2, (), False, labels).objects
    likeness = both @ stages.encode.embed(list(crops[:2]))[0].T
    assert likeness[0, 0] - likeness[0, 1] > likeness[1, 0] - likeness[1, 1] + 0.02


def test_a_blank_crop_has_a_finite_embedding(stages):
    vectors, grids = stages.encode.embed([np.zeros((8, 8, 3), np.uint8)], [np.zeros((10, 10))])
    assert np.isfinite(grids).all()
    assert np.linalg.norm(vectors) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("columns", [slice(None), slice(60, 400)], ids=["wide", "tall"])
def test_the_fast_detector_agrees_with_stock_detr(stages, builtin, columns):
    color = np.ascontiguousarray(builtin.frame.color[:, columns])
    sure = [item for item in StockDetector()(color).items if item.score > 0.98]
    ours = stages.detect(color).items
    assert len(sure) >= 2
    for item in sure:
        same = [other.box for other in ours if other.label == item.label and other.score > 0.5]
        assert box_iou(item.box, same).max(initial=0) > 0.8, item


def test_a_processor_limited_to_avx2_gives_the_same_embeddings(stages, crops, tmp_path):
    pytest.importorskip("openvino")
    script = """
import sys, numpy as np
from affordance_ros.detect import Detector
from affordance_ros.encode import Encoder
from affordance_ros.runtime import Runtime
runtime, crops = Runtime("cpu"), list(np.load(sys.argv[1]))
assert Detector(runtime)(crops[1]).items
np.save(sys.argv[1], Encoder(runtime).embed(crops)[0])
assert "bf16" not in runtime.description
"""
    np.save(file := tmp_path / "crops.npy", crops[:2])
    limited = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script, file], env=limited, check=True)
    assert cosines(np.load(file), stages.encode.embed(list(crops[:2]))[0]).mean() > 0.95


@pytest.mark.parametrize("shape", [(2, 9, 16), (1, 5, 4, 16)])
@pytest.mark.parametrize("has_vnni", [False, True])
@torch.no_grad()
def test_eight_bit_layers_follow_their_floats_in_either_form(tmp_path, shape, has_vnni):
    torch.manual_seed(0)
    sizes = (16, 64), (64, 16), (16, 8)
    first, second, third = (torch.nn.Linear(*own) for own in sizes)
    network = torch.nn.Sequential(first, torch.nn.GELU("tanh"), second, third)
    values = torch.randn(shape) * torch.logspace(-1, 1, 16)
    exact = network(values)
    save_file(measure_ranges(network, ["0", "2", "3"], [[values]]), tmp_path / "ranges")
    quantize(network, tmp_path / "ranges", has_vnni)
    assert 0 < (network(values) - exact).norm() < 0.04 * exact.norm()


def test_the_fast_sam_draws_the_masks_of_fp32(stages, builtin):
    color, boxes = builtin.frame.color, np.array([builtin.box(n) for n in (2, 3, 4)])
    points = (boxes[:, :2] + boxes[:, 2:]) / 2 / color.shape[1::-1]
    exact = Sam(SimpleNamespace(load=lambda spec: TorchNetwork(spec, "cpu", fast=False)))
    (theirs, quality), (ours, _) = exact(color)(points), stages.outline.sam(color)(points)
    surest = quality.reshape(3, 3).argmax(1) + 3 * np.arange(3)
    theirs, ours = theirs[surest] > 0, ours[surest] > 0
    assert np.median((ours & theirs).sum((1, 2)) / (ours | theirs).sum((1, 2))) > 0.93


@torch.inference_mode()
def test_no_activation_comes_near_the_limit_of_half_precision(builtin, crops):
    """A GPU runs in fp16, whose largest number is 65504."""
    peaks = []

    def note(_module, _inputs, output):
        if isinstance(output, torch.Tensor):
            peaks.append(float(output.abs().max()))

    for spec, *inputs in (
        (detector_spec(model_folder(DEFAULT_MODEL), False), network_input(builtin.frame.color)),
        (encoder_spec(model_folder(ENCODER_MODEL)), *whole(crops[:2])),
    ):
        network = spec.build()
        for module in network.modules():
            module.register_forward_hook(note)
        network(*map(torch.from_numpy, inputs))
    assert len(peaks) > 400
    assert max(peaks) < 65504 / 4


@torch.inference_mode()
def test_the_real_weights_in_half_precision_agree_with_fp32(builtin, crops):
    def in_both(spec, *arrays):
        network, inputs = spec.build(), [*map(torch.from_numpy, arrays)]
        exact = [output.numpy() for output in network(*inputs)]
        return exact, [output.float().numpy() for output in network.half()(*inputs)]

    exact, half = in_both(encoder_spec(model_folder(ENCODER_MODEL)), *whole(crops[:1]))
    assert cosines(exact[0], half[0]).min() > 0.99  # a near tie may merge other tokens
    assert cosines(exact[1], half[1]).mean() > 0.99
    small = np.ascontiguousarray(builtin.frame.color[None, ::3, ::3])  # a CPU is slow in fp16
    exact, half = in_both(detector_spec(model_folder(DEFAULT_MODEL), False), small)
    sure = exact[0][:, :-1].max(1) > 0.9
    assert sure.any()
    np.testing.assert_allclose(half[0][sure], exact[0][sure], atol=0.03)
    np.testing.assert_allclose(half[1][sure], exact[1][sure], atol=0.005)


def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path))
    layer, builds = torch.nn.Linear(64, 64), []

    class Wrapped(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = layer
            builds.append(self)

        def forward(self, x):
            return (self.layer(x),)

    x = np.random.default_rng(0).random((3, 64), np.float32)
    spec = NetworkSpec("layer", "test", Wrapped, (x[:2],), ((0,),), exact=True)
    expected = x @ layer.weight.detach().numpy().T + layer.bias.detach().numpy()
    for _ in range(2):
        np.testing.assert_allclose(Runtime("cpu").load(spec)(x)[0], expected, atol=1e-5)
    pytest.importorskip("openvino")
    assert len(builds) == 1
    (weights,) = tmp_path.glob("*/model.bin")
    weights.write_bytes(bytes(weights.stat().st_size))
    np.testing.assert_allclose(Runtime("cpu").load(spec)(x)[0], expected, atol=1e-5)
    assert len(builds) == 2


def test_two_processes_fill_the_cache_once(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path))
    script = """
import os, time
from affordance_ros.runtime.cache import cached_folder
def fill(folder):
    time.sleep(1)
    (folder / "maker").write_text(str(os.getpid()))
print((cached_folder("slow", fill) / "maker").read_text())
"""
    both = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in "ab"]
    makers = {int(process.communicate()[0]) for process in both}
    assert len(makers) == 1
    assert makers < {process.pid for process in both}


def test_a_detector_folder_is_checked(tmp_path):
    source = model_folder(DEFAULT_MODEL)
    (tmp_path / "config.json").write_bytes((source / "config.json").read_bytes())
    with (source / "model.safetensors").open("rb") as whole:
        (tmp_path / "model.safetensors").write_bytes(whole.read(1 << 20))
    with pytest.raises(AffordanceError, match=r"model\.safetensors is missing or damaged"):
        Detector(Runtime(), str(tmp_path))
    with pytest.raises(AffordanceError, match="give a DETR"):
        Detector(Runtime(), str(model_folder(ENCODER_MODEL)))


def test_average_precision_of_known_rankings():
    note = {"id": 1, "image_id": 7, "category_id": 3, "bbox": [5, 5, 10, 10], "area": 100}
    coco = {
        "images": [{"id": 7}],
        "categories": [{"id": 3, "name": "cup"}],
        "annotations": [{**note, "iscrowd": 0}],
    }
    hit, miss = (5, 5, 15, 15), (20, 20, 30, 30)

    def score(*boxes):
        found = [Detection("cup", 1 - rank / 10, box) for rank, box in enumerate(boxes)]
        return average_precision(coco, {7: found})

    assert [score(hit, miss), score(miss, hit), score(miss)] == pytest.approx([1, 0.5, 0])
    assert score((5, 5, 15, 12.2)) == pytest.approx(0.5)  # IoU 0.72 passes five of ten thresholds
