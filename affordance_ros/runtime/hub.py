"""Finding pretrained weights. The hub is contacted only for a missing or damaged model."""

import hashlib
import json
import logging
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from affordance_ros.errors import AffordanceError
from affordance_ros.saving import NO_ROOM

MODEL_FILES = ("config.json", "model.safetensors")
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
}
"""Our heads fit these weights alone, so a later upload under the same name must not be taken."""


def model_folder(model: str, files: tuple[str, ...] = MODEL_FILES) -> Path:
    """The folder that holds `files` for a hub name or a local folder."""
    local = Path(model).expanduser()
    if local.is_dir():
        for name in files:
            if not _is_sound(local / name):
                raise AffordanceError(f"{local / name} is missing or damaged; copy it again")
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.constants import HF_HUB_CACHE
    from huggingface_hub.utils import enable_progress_bars

    revision = REVISIONS.get(model)
    try:
        for name in files:
            path = try_to_load_from_cache(model, name, revision=revision)
            if not isinstance(path, str) or not _is_sound(Path(path)):
                logging.getLogger(__name__).info("Downloading %s of %s", name, model)
                enable_progress_bars()  # silencing transformers' bars silences the hub's too
                path = hf_hub_download(
                    model, name, revision=revision, force_download=isinstance(path, str)
                )
    except Exception as error:  # the client raises its own, its HTTP library's and OS errors
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise AffordanceError(
                f"cannot write the model {model!r} to {HF_HUB_CACHE} ({error.strerror}); make "
                "room, or set HF_HOME to another folder"
            ) from None
        raise AffordanceError(
            f"cannot get the model {model!r} ({str(error).strip().splitlines()[0]}); check the "
            "name or folder, or run `affordance download` where there is a network"
        ) from None
    return Path(str(path)).parent


def weights_identity(path: Path) -> str:
    """A name that changes with the file's content. A file in the hub's cache is not read."""
    if re.search("/models--[^/]+/snapshots/[0-9a-f]{40}$", path.absolute().parent.as_posix()):
        # The link names a blob by its hash. With Xet, that blob is a link in turn.
        # A cache that was copied without its links has only the commit to go by.
        return path.readlink().name if path.is_symlink() else f"{path.parent.name} {path.name}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _is_sound(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            safe_open(path, "np")  # checks the header against the file's length
    except (OSError, ValueError, SafetensorError):
        return False
    return True
