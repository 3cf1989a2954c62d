"""Embeddings of words, in the same space as the crops'."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from affordance_ros import __version__
from affordance_ros.encode.encoder import CHANNELS, ENCODER_MODEL, TEXT_FILES
from affordance_ros.encode.pieces import TOKENS, Pieces, write_table
from affordance_ros.errors import AffordanceError
from affordance_ros.runtime import NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.types.basic import Array

if TYPE_CHECKING:
    from torch import nn

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


class TextEncoder:
    def __init__(self, runtime: Runtime) -> None:
        folder = model_folder(ENCODER_MODEL)
        self._pieces = Pieces(cached_folder(f"pieces-{__version__}", partial(_prepare, runtime)))
        # The table is two thirds of the tower's weights, and a text needs a few of its rows.
        self._table = safe_open(folder / "model.safetensors", "np").get_slice(TOKEN_TABLE)
        self._network = runtime.load(text_spec(folder))

    def __call__(self, texts: Sequence[str]) -> Array:
        """(len(texts), 768) unit vectors. Each runs alone, so it never depends on the others."""
        rows = ([self._table[n : n + 1] for n in self._pieces(text)] for text in texts)
        return np.vstack([self._network(np.vstack(own)[None])[0] for own in rows])


def text_spec(folder: Path) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.encode.network import TextNetwork

        return TextNetwork(folder)

    example = (np.zeros((1, TOKENS, CHANNELS), np.float32),)
    return NetworkSpec("text", weights_identity(folder / "model.safetensors"), build, example)


def _prepare(runtime: Runtime, folder: Path) -> None:
    """Once, in a process of its own: parsing and converting would stall this one's threads."""
    command = [sys.executable, "-m", __name__, str(folder), runtime.device, runtime.precision]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise AffordanceError(f"cannot prepare the text encoder: {cause}")


if __name__ == "__main__":
    _model = model_folder(ENCODER_MODEL, TEXT_FILES)
    write_table(_model / "tokenizer.json", Path(sys.argv[1]))
    Runtime(*sys.argv[2:]).load(text_spec(_model))
