"""Networks on a CPU: converted to OpenVINO once, then loaded without PyTorch."""

import hashlib
import logging
import os
import sys
import threading
import warnings
from pathlib import Path

from affordance_ros import __version__
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.runtime.spec import NetworkSpec
from affordance_ros.types.basic import Array

# OpenVINO reports its own import over the network, unless this package fails to import.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
# Told of a limit that binds only its oneDNN, OpenVINO would offer bf16 and then fail to compile.
if limit := os.environ.get("ONEDNN_MAX_CPU_ISA"):
    os.environ.setdefault("OV_CPU_MAX_ISA", limit)
import openvino as ov  # noqa: E402


class OpenVinoNetwork:
    def __init__(self, spec: NetworkSpec, fast: bool, threads: int) -> None:
        core = ov.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        ranges = spec.int8_ranges if fast else None
        key = hashlib.sha256(f"{spec.source} {__version__} {ov.__version__}".encode())
        key.update(ranges.read_bytes() if ranges else b"")
        folder = cached_folder(
            f"{spec.name}-{key.hexdigest()[:16]}", lambda path: _convert(spec, ranges, path)
        )
        floats = "bf16" if fast and has_bf16 else "f32"
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": floats,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # the geometric lane shares these cores
            "ENABLE_HYPER_THREADING": True,
            "SNIPPETS_MODE": "ENABLE" if spec.fused else "DISABLE",
        }
        compiled = core.compile_model(folder / "model.xml", "CPU", settings)
        self._request = compiled.create_infer_request()
        self._lock = threading.Lock()
        self.description = f"OpenVINO CPU {'int8+' if ranges else ''}{floats}"

    def __call__(self, *inputs: Array) -> tuple[Array, ...]:
        with self._lock:
            return tuple(self._request.infer(list(inputs)).to_tuple())


def _convert(spec: NetworkSpec, ranges: Path | None, folder: Path) -> None:
    import torch

    from affordance_ros.runtime.int8 import quantize

    logging.getLogger(__name__).info("Converting the %s for this processor (once)", spec.name)
    module = spec.build().eval()
    if ranges:
        quantize(module, ranges)
    axes = spec.dynamic_axes or ((),) * len(spec.example)
    shapes = [
        ov.PartialShape([-1 if axis in free else size for axis, size in enumerate(array.shape)])
        for array, free in zip(spec.example, axes, strict=True)
    ]
    example = tuple(torch.from_numpy(array) for array in spec.example)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # tracing warns of every Python-side shape check
        model = ov.convert_model(module, example_input=example, input=shapes)
    try:
        ov.save_model(model, folder / "model.xml", compress_to_fp16=False)
    except RuntimeError:  # OpenVINO says only "iostream error"
        raise OSError("the disk may be full") from None
