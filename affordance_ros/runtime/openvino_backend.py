"""Networks on a CPU: compiled by OpenVINO once, then loaded without PyTorch."""

import hashlib
import logging
import mmap
import os
import sys
import threading
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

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

COMPILED = "model.bin"


class OpenVinoNetwork:
    """It takes memory only from its first call on, so a network that is never needed is free."""

    def __init__(self, spec: NetworkSpec, fast: bool, threads: int) -> None:
        self._core = core = ov.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        ranges = spec.int8_ranges if fast else None
        floats = "bf16" if fast and has_bf16 else "f32"
        self.description = f"OpenVINO CPU {'int8+' if ranges else ''}{floats}"
        self._settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": floats,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # the geometric lane shares these cores
            "ENABLE_HYPER_THREADING": True,
            "SNIPPETS_MODE": "ENABLE" if spec.fused else "DISABLE",
        }
        processor = core.get_property("CPU", "FULL_DEVICE_NAME"), os.environ.get("OV_CPU_MAX_ISA")
        made_for = spec.source, __version__, ov.__version__, processor, self.description
        key = hashlib.sha256(repr(made_for).encode() + (ranges.read_bytes() if ranges else b""))
        fill = partial(self._compile, spec, ranges, has_bf16)
        with (cached_folder(f"{spec.name}-{key.hexdigest()[:16]}", fill) / COMPILED).open() as file:
            self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        self._request: Any = None
        self._lock = threading.Lock()

    def __call__(self, *inputs: Array) -> tuple[Array, ...]:
        with self._lock:
            if is_first := self._request is None:
                blob = ov.Tensor(np.frombuffer(self._mapped, np.uint8), shared_memory=True)
                compiled = self._core.import_model(blob, "CPU", self._settings)
                self._request = compiled.create_infer_request()
            outputs = tuple(self._request.infer(list(inputs)).to_tuple())
            if is_first:  # the kernels have now copied most weights, in the order that suits them
                self._mapped.madvise(mmap.MADV_DONTNEED)
            return outputs

    def _compile(
        self, spec: NetworkSpec, ranges: Path | None, has_bf16: bool, folder: Path
    ) -> None:
        logging.getLogger(__name__).info("Converting the %s for this processor (once)", spec.name)
        compiled = self._core.compile_model(_convert(spec, ranges, has_bf16), "CPU", self._settings)
        (folder / COMPILED).write_bytes(compiled.export_model().getbuffer())


def _convert(spec: NetworkSpec, ranges: Path | None, has_bf16: bool) -> ov.Model:
    import torch

    from affordance_ros.runtime.int8 import quantize

    module = spec.build().eval()
    if ranges:
        quantize(module, ranges, has_vnni=has_bf16)  # OpenVINO tells only of bf16, which is newer
    axes = spec.dynamic_axes or ((),) * len(spec.example)
    shapes = [
        ov.PartialShape([-1 if axis in free else size for axis, size in enumerate(array.shape)])
        for array, free in zip(spec.example, axes, strict=True)
    ]
    example = tuple(torch.from_numpy(array) for array in spec.example)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # tracing warns of every Python-side shape check
        return ov.convert_model(module, example_input=example, input=shapes)
