"""A short training learns, judged on a scene that it has not seen."""

import numpy as np
from PIL import Image

from affordance_ros.outline import Outliner
from affordance_ros.outline.cues import OBJECT
from affordance_ros.runtime import Runtime
from affordance_ros.simulation import shapes, textures
from affordance_ros.training.outline import examples, fit
from affordance_ros.training.outline.command import save_weights
from affordance_ros.training.outline.things import Stock
from affordance_ros.training.outline.views import View, simulated_view


def test_both_networks_learn_and_load(stages, builtin, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "MAP_BATCH", 2)
    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path))
    Image.fromarray(textures.box_front()).save(picture := tmp_path / "picture.png")
    stock = Stock([shapes.mug()], [picture], [picture])
    views = [simulated_view(seed, stock) for seed in range(6)]
    views.append(View(builtin.frame, builtin.labels))
    seen = [
        (
            view,
            stages.people(view.frame.color).features,
            examples.depth_view_of(view, stages.segment),
        )
        for view in views
    ]
    map_network = fit.fit_map_network([examples.map_example(*own) for own in seen[:-1]], 20)
    maps = [examples.predict_maps(map_network, *own[1:]) for own in seen]
    on_things = builtin.labels[::2, ::2] > 0
    assert maps[-1][OBJECT][on_things].mean() > maps[-1][OBJECT][~on_things].mean() + 0.15

    masks = [
        examples.mask_example(*own, own_maps, stages.outline.sam)
        for own, own_maps in zip(seen[2:], maps[2:], strict=True)
    ]
    save_weights(tmp_path / "weights.safetensors", map_network, fit.fit_ensemble(masks[:-1], 30))
    scorer, unseen = Outliner(Runtime(), tmp_path / "weights.safetensors")._scorer, masks[-1]
    scores = scorer(unseen.features[None], unseen.shared[None])[0][0, :, 0]
    assert np.corrcoef(scores, unseen.iou)[0, 1] > 0.4
