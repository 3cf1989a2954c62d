"""Embeddings of words, in the same space as the crops'. For training and teaching only."""

from collections.abc import Sequence
from functools import cache

import torch
from tokenizers import Tokenizer
from transformers import SiglipTextModel
from transformers.utils import logging

from affordance_ros.encode.encoder import ENCODER_MODEL, TEXT_FILES
from affordance_ros.geometry.vectors import unit
from affordance_ros.runtime.hub import model_folder
from affordance_ros.types.basic import Array

TOKENS = 64  # the tower reads the last position, so it needs the length it was trained with
BATCH = 16


@cache
def _load() -> tuple[Tokenizer, SiglipTextModel]:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    folder = model_folder(ENCODER_MODEL, TEXT_FILES)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("<pad>"))
    return tokenizer, SiglipTextModel.from_pretrained(folder).eval()


@torch.inference_mode()
def embed_texts(texts: Sequence[str]) -> Array:
    """(len(texts), 768) unit vectors."""
    tokenizer, tower = _load()
    ids = torch.tensor([code.ids for code in tokenizer.encode_batch([t.lower() for t in texts])])
    vectors = torch.cat([tower(batch).pooler_output for batch in ids.split(BATCH)]).numpy()
    return unit(vectors)
