"""AffordanceUPT against the paper's description, written out as plain loops."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.reference_weights import regenerate
from affordance_ros.interact import InteractionScorer, propose_pairs
from affordance_ros.interact.graph import paper_graph
from affordance_ros.interact.upt import AffordanceUpt, Widths
from affordance_ros.interact.weights import load_paper_head
from affordance_ros.runtime import Runtime
from affordance_ros.segment import Segmenter
from affordance_ros.training.interact.batches import pad
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.semantics import Embeddings

SIZE = (640, 480)
ITEMS = (
    Detection("person", 0.98, (30.0, 20.0, 280.0, 460.0)),
    Detection("person", 0.91, (350.0, 90.0, 610.0, 440.0)),
    Detection("cup", 0.86, (250.0, 150.0, 300.0, 230.0)),
    Detection("book", 0.83, (400.0, 260.0, 530.0, 340.0)),
)


def detections_of(items, scene_size=2048, token_size=256):
    random = np.random.default_rng(len(items))
    tokens = random.standard_normal((len(items), token_size), np.float32)
    return Detections(tuple(items), tokens, random.random(scene_size, np.float32))


def released_layout():
    linear = {"spatial_head.0": (128, 36), "spatial_head.2": (256, 128)}
    linear |= {"spatial_head.4": (512, 256), "box_pair_predictor": (2, 1024)}
    for layer in ("coop_layer.mod_enc.0.", "coop_layer.mod_enc.1."):
        linear |= {layer + "unary": (512, 256), layer + "pairwise": (512, 512)}
        linear |= {f"{layer}attn.{head}": (1, 192) for head in range(8)}
        linear |= {f"{layer}message.{head}": (64, 64) for head in range(8)}
        linear |= {layer + "aggregate": (256, 512), layer + "norm": (256,)}
        linear |= {layer + "ffn.ffn.0": (1024, 256), layer + "ffn.ffn.2": (256, 1024)}
        linear |= {layer + "ffn.norm": (256,)}
    for name in ("attention.query", "attention.key", "attention.value", "output.aggregate"):
        linear[f"comp_layer.attention.{name}"] = (1024, 1024)
    linear |= {"comp_layer.attention.output.norm": (1024,), "comp_layer.ffn.norm": (1024,)}
    linear |= {"comp_layer.ffn.ffn.0": (2048, 1024), "comp_layer.ffn.ffn.2": (1024, 2048)}
    for name, width in (("mbf", 512), ("mbf_g", 2048)):
        for branch in range(16):
            shapes = {"fc_1": (32, width), "fc_2": (32, 512), "fc_3": (512, 32)}
            linear |= {f"{name}.{fc}.{branch}": shape for fc, shape in shapes.items()}
    return {
        f"interaction_head.{name}.{kind}": shape if kind == "weight" else shape[:1]
        for name, shape in linear.items()
        for kind in ("weight", "bias")
    }


def geometry(a, b):
    width, height = SIZE
    (ax, ay, aw, ah), (bx, by, bw, bh) = (
        ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1) for x1, y1, x2, y2 in (a, b)
    )
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    values = [ax / width, ay / height, bx / width, by / height]
    values += [aw / width, ah / height, bw / width, bh / height]
    values += [aw * ah / width / height, bw * bh / width / height, bw * bh / aw / ah]
    values += [aw / ah, bw / bh, shared / (aw * ah + bw * bh - shared)]
    dx, dy = abs(bx - ax) / aw, abs(by - ay) / ah
    values += [dx * (bx > ax), dx * (bx < ax), dy * (by > ay), dy * (by < ay)]
    return np.array(values + [math.log(value + 1e-10) for value in values])


def loop_scores(state, detections):
    """{(person, other box): scores}, for detections that list their two people first."""
    w = {key.removeprefix("interaction_head."): value.numpy() for key, value in state.items()}

    def linear(name, x):
        return w[name + ".weight"] @ x + w[name + ".bias"]

    def relu(x):
        return np.maximum(x, 0)

    def norm(name, x, eps=1e-12):
        return (x - x.mean()) / np.sqrt(x.var() + eps) * w[name + ".weight"] + w[name + ".bias"]

    def softmax(x):
        return np.exp(x) / np.exp(x).sum()

    def feed_forward(name, x):
        hidden = np.array([v * (1 + math.erf(v / 2**0.5)) / 2 for v in linear(name + ".ffn.0", x)])
        return norm(name + ".norm", x + linear(name + ".ffn.2", hidden))

    def fuse(name, a, s):
        parts = (linear(f"{name}.fc_1.{k}", a) * linear(f"{name}.fc_2.{k}", s) for k in range(16))
        return relu(sum(linear(f"{name}.fc_3.{k}", relu(part)) for k, part in enumerate(parts)))

    items, nodes = detections.items, range(len(detections.items))
    s = {(i, j): geometry(items[i].box, items[j].box) for i in nodes for j in nodes}
    for layer in (0, 2, 4):
        s = {edge: relu(linear(f"spatial_head.{layer}", value)) for edge, value in s.items()}
    x = list(detections.tokens.astype(float))
    for at in ("coop_layer.mod_enc.0.", "coop_layer.mod_enc.1."):
        u = [relu(linear(at + "unary", token)).reshape(8, 64) for token in x]
        p = {edge: relu(linear(at + "pairwise", value)).reshape(8, 64) for edge, value in s.items()}
        for j in nodes:
            sums = []
            for h in range(8):
                seen = [np.concatenate([u[i][h], u[j][h], p[i, j][h]]) for i in nodes]
                weights = softmax(np.array([linear(f"{at}attn.{h}", v)[0] for v in seen]))
                sums.append(
                    weights @ [linear(f"{at}message.{h}", u[i][h] * p[i, j][h]) for i in nodes]
                )
            update = linear(at + "aggregate", relu(np.concatenate(sums)))
            x[j] = feed_forward(at + "ffn", norm(at + "norm", x[j] + update, 1e-5))
    pairs = [(h, o) for h in (0, 1) for o in nodes if o != h]
    tokens = [
        np.r_[
            fuse("mbf", np.r_[x[h], x[o]], s[h, o]),
            fuse("mbf_g", detections.scene_feature, s[h, o]),
        ]
        for h, o in pairs
    ]
    at = "comp_layer.attention."
    q, k, v = (
        np.array([linear(f"{at}attention.{name}", token).reshape(8, 128) for token in tokens])
        for name in ("query", "key", "value")
    )
    scores = {}
    for row, (person, other) in enumerate(pairs):
        mixed = np.concatenate(
            [softmax(k[:, h] @ q[row, h] / 128**0.5) @ v[:, h] for h in range(8)]
        )
        token = norm(at + "output.norm", tokens[row] + linear(at + "output.aggregate", mixed))
        logits = linear("box_pair_predictor", feed_forward("comp_layer.ffn", token))
        prior = (items[person].score * items[other].score) ** 2.8
        scores[person, other] = prior / (1 + np.exp(-logits))
    return scores


def test_a_released_checkpoint_scores_as_the_paper_describes(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path))
    state, path = regenerate(released_layout()), tmp_path / "upt.pt"
    extras = {"detector.model.query_position_embeddings.weight": torch.zeros(100, 256)}
    torch.save({"model_state_dict": state | extras, "epoch": 20}, path)
    detections, frame = detections_of(ITEMS), Frame(np.zeros((480, 640, 3), np.uint8))
    segmentation = Segmenter()(frame, ITEMS, Config())
    pairs = propose_pairs(frame, detections, segmentation)
    crops = np.zeros((len(pairs.crop_boxes), 768), np.float32)
    scorer = InteractionScorer(Runtime(), Config(interact_checkpoint=str(path)))

    found = scorer(
        frame, detections, segmentation, pairs, Embeddings(crops[:0], crops, crops, None)
    )

    expected, boxes = loop_scores(state, detections), [item.box for item in ITEMS]
    assert len(found.pairs) == 4
    for pair in found.pairs:
        key = boxes.index(pair.person_box), boxes.index(segmentation.segments[pair.object_id].box)
        assert (pair.gibsonian, pair.telic) == pytest.approx(expected[key], abs=1e-4)


def test_the_full_size_module_has_the_papers_parameter_count():
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in AffordanceUpt().parameters())
    assert round(count / 1e6, 1) == 13.1


def test_padding_in_a_batch_changes_nothing():
    torch.manual_seed(0)
    module = AffordanceUpt(Widths(token=8, scene=4, relation=16, heads=2)).eval()
    small, large = (paper_graph(SIZE, detections_of(i, 4, 8))[0] for i in (ITEMS[1:], ITEMS))
    alone = module(*pad([small._asdict()]).values())[0]
    together = module(*pad([small._asdict(), large._asdict()]).values())[0]
    torch.testing.assert_close(together[0, :2], alone[0])


@pytest.mark.parametrize(("confident", "kept"), [(0, 3), (7, 7), (20, 15)])
def test_the_paper_keeps_three_to_fifteen_objects(confident, kept):
    cups = [Detection("cup", 0.9 if i < confident else 0.3, (i, 0, i + 5, 5)) for i in range(25)]
    graph, pairs = paper_graph(SIZE, detections_of([ITEMS[0], *cups]))
    assert [party.detection_index for party in pairs.objects] == list(range(1 + kept))
    assert len(graph.pairs) == kept


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    torch.save({"model_state_dict": Touches(tmp_path / "ran")}, tmp_path / "upt.pt")
    with pytest.raises(AffordanceError, match="plain tensors"):
        load_paper_head(tmp_path / "upt.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("absent.pt", lambda path: None),
        ("empty.pt", Path.touch),
        ("page.pt", lambda path: path.write_text("<html>Sign in to download</html>")),
        ("list.pt", lambda path: torch.save([1], path)),
        ("other.pt", lambda path: torch.save({"model_state_dict": {"a": torch.ones(1)}}, path)),
        ("cut.safetensors", lambda path: path.write_bytes(b"\x10\0\0")),
        ("other.safetensors", lambda path: save_file({"a": np.ones(1)}, path)),
    ],
)
def test_a_wrong_checkpoint_is_named(tmp_path, monkeypatch, name, write):
    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path / "cache"))
    write(tmp_path / name)
    with pytest.raises(AffordanceError, match=name):
        InteractionScorer(Runtime(), Config(interact_checkpoint=str(tmp_path / name)))
