"""Reading and writing the two kinds of head. Neither way of loading runs code from the file."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import TypeVar

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from affordance_ros.errors import AffordanceError
from affordance_ros.interact.crop_upt import CropUpt
from affordance_ros.interact.head_file import CROP_FORMAT, HEADER_KEY, PAPER_FORMAT
from affordance_ros.interact.upt import AffordanceUpt
from affordance_ros.saving import save_file

RELEASED_PREFIX = "interaction_head."
RENAMES = {
    "coop_layer.mod_enc": "cooperative",
    "comp_layer.attention.attention": "competitive",
    "comp_layer.attention.output": "competitive",
    "comp_layer": "competitive",
}
BRANCH = re.compile(r"(.*\.(?:attn|message|fc_\d))\.(\d+)\.(weight|bias)")

Head = TypeVar("Head", bound=nn.Module)


def from_released(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The authors' tensors as AffordanceUpt's: their heads and branches are stacked."""
    branches: dict[str, dict[int, Tensor]] = defaultdict(dict)
    for key, tensor in state.items():
        if key.startswith(RELEASED_PREFIX):
            key = key.removeprefix(RELEASED_PREFIX)
            for old, new in RENAMES.items():
                key = key.replace(old, new)
            match = BRANCH.fullmatch(key)
            name, branch = (f"{match[1]}.{match[3]}", int(match[2])) if match else (key, 0)
            branches[name][branch] = tensor
    stacked = {}
    for name, parts in branches.items():
        ordered = [parts[branch] for branch in sorted(parts)]
        if name.endswith("fc_3.bias"):
            stacked[name] = torch.stack(ordered).sum(0)
        else:
            stacked[name] = torch.cat(ordered, 1 if name.endswith("fc_3.weight") else 0)
    return stacked


def load_paper_head(path: Path) -> AffordanceUpt:
    """From the released checkpoint, or from `affordance train interact --paper`."""
    if path.suffix == ".safetensors":
        return _fill(AffordanceUpt(), load_file(path), path)
    try:
        saved = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        state = from_released(saved["model_state_dict"])
    except (UnpicklingError, EOFError, RuntimeError, LookupError, TypeError, AttributeError):
        raise AffordanceError(
            f"{path} is not a checkpoint of plain tensors under model_state_dict; "
            "give AffordanceUPT's released one"
        ) from None
    return _fill(AffordanceUpt(), state, path)


def load_crop_head(path: Path) -> CropUpt:
    state = load_file(path)
    module = CropUpt(*state["judge.group_of_class"].shape, *state["bank.weight"].shape)
    return _fill(module, state, path)


def save_head(module: nn.Module, path: Path, classes: Sequence[str] = ()) -> None:
    kind = CROP_FORMAT if isinstance(module, CropUpt) else PAPER_FORMAT
    tensors = {key: value.cpu().contiguous() for key, value in module.state_dict().items()}
    header = json.dumps({"format": kind, "classes": list(classes)})
    save_file(path, save(tensors, {HEADER_KEY: header}))


def _fill(module: Head, state: dict[str, Tensor], path: Path) -> Head:
    for key, wanted in module.state_dict().items():
        if key not in state or state[key].shape != wanted.shape or not state[key].isfinite().all():
            raise AffordanceError(
                f"{path} has no finite tensor {key} of shape {tuple(wanted.shape)}; "
                "give a whole AffordanceUPT head"
            )
    module.load_state_dict(state, strict=False)
    return module.eval()
