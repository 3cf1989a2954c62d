"""Finding pretrained weights. The hub is contacted only for a missing or damaged model."""

import hashlib
import json
import logging
from pathlib import Path

from safetensors import SafetensorError, safe_open

from affordance_ros.errors import AffordanceError

MODEL_FILES = ("config.json", "model.safetensors")


def model_folder(model: str, files: tuple[str, ...] = MODEL_FILES) -> Path:
    """The folder that holds `files` for a hub name or a local folder."""
    local = Path(model).expanduser()
    if local.is_dir():
        for name in files:
            if not _is_sound(local / name):
                raise AffordanceError(f"{local / name} is missing or damaged; copy it again")
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils import enable_progress_bars

    try:
        for name in files:
            path = try_to_load_from_cache(model, name)
            if not isinstance(path, str) or not _is_sound(Path(path)):
                logging.getLogger(__name__).info("Downloading %s of %s", name, model)
                enable_progress_bars()  # silencing transformers' bars silences the hub's too
                path = hf_hub_download(model, name, force_download=isinstance(path, str))
    except Exception as error:  # the client raises its own, its HTTP library's and OS errors
        raise AffordanceError(
            f"cannot get the model {model!r} ({str(error).strip().splitlines()[0]}); check the "
            "name or folder, or run `affordance download` where there is a network"
        ) from None
    return Path(str(path)).parent


def weights_identity(path: Path) -> str:
    """A hash of the file's content."""
    if path.is_symlink() and path.resolve().parent.name == "blobs":
        return path.resolve().name  # the hub names a blob by its hash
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
