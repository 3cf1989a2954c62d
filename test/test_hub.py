"""Finding weights in the hub's cache, laid out as huggingface_hub does, with no network."""

import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save

from affordance_ros.detect.detector import DEFAULT_MODEL
from affordance_ros.encode import ENCODER_MODEL
from affordance_ros.runtime import weights_identity
from affordance_ros.runtime.hub import REVISIONS

ETAG, XET_HASH, LATER_COMMIT = "e" * 64, "f" * 64, "a" * 40


def snapshot(cache, model, commit):
    folder = cache / f"models--{model.replace('/', '--')}" / "snapshots" / commit
    folder.mkdir(parents=True)
    return folder


@pytest.mark.parametrize("model", [DEFAULT_MODEL, ENCODER_MODEL])
def test_a_later_upload_is_not_taken(tmp_path, model):
    later, pinned = (snapshot(tmp_path, model, c) for c in (LATER_COMMIT, REVISIONS[model]))
    for folder in later, pinned:
        (folder / "config.json").write_text("{}")
        (folder / "model.safetensors").write_bytes(save({"x": np.zeros(1)}))
    (refs := later.parents[1] / "refs").mkdir()
    (refs / "main").write_text(LATER_COMMIT)
    script = f"from affordance_ros.runtime import model_folder; print(model_folder({model!r}))"
    offline = {**os.environ, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    found = subprocess.check_output([sys.executable, "-c", script], env=offline, text=True)
    assert found.strip() == str(pinned)


@pytest.mark.parametrize("with_xet", [False, True])
def test_linked_weights_go_by_the_hubs_own_hash(tmp_path, with_xet):
    weights = snapshot(tmp_path, "a/b", LATER_COMMIT) / "model.safetensors"
    (blobs := weights.parents[2] / "blobs").mkdir()
    weights.symlink_to(f"../../blobs/{ETAG}")
    if with_xet:
        (tmp_path / "blobs" / "ff").mkdir(parents=True)
        (blobs / ETAG).symlink_to(f"../../blobs/ff/{XET_HASH}")
    weights.write_bytes(b"weights")
    assert weights_identity(weights) == ETAG


def test_a_cache_without_links_goes_by_the_commit_and_other_files_by_content(tmp_path):
    copied, own = snapshot(tmp_path, "a/b", LATER_COMMIT) / "model", tmp_path / "model"
    copied.write_bytes(b"weights")
    assert LATER_COMMIT in weights_identity(copied)
    own.write_bytes(b"first")
    first = weights_identity(own)
    own.write_bytes(b"other")
    assert weights_identity(own) != first
