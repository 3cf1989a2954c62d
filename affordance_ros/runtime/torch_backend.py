"""Networks in PyTorch itself: on a GPU, or on a CPU that has no OpenVINO."""

import threading
from functools import lru_cache

import torch

from affordance_ros.runtime.spec import NetworkSpec
from affordance_ros.types.basic import Array

MAX_GRAPHS = 24
# PyTorch records all graphs on one stream, and waits for the whole device before each.
_RECORDING = threading.Lock()


class TorchNetwork:
    """On a GPU, each input shape is recorded once as a CUDA graph, which removes launch costs."""

    def __init__(self, spec: NetworkSpec, device: str, fast: bool) -> None:
        self._device = device
        self._half = fast and device == "cuda"
        self._dtype = torch.float16 if self._half else torch.float32
        self._module = spec.build().eval().requires_grad_(False).to(device, self._dtype)
        self._lock = threading.Lock()
        self._graph_for = lru_cache(MAX_GRAPHS)(self._record)
        self._pool = torch.cuda.graph_pool_handle() if self._half else None
        where = torch.cuda.get_device_name() if device == "cuda" else "CPU"
        self.description = f"PyTorch {where} {'fp16, CUDA graphs' if self._half else 'fp32'}"

    @torch.inference_mode()
    def __call__(self, *inputs: Array) -> tuple[Array, ...]:
        tensors = [torch.tensor(array) for array in inputs]
        with self._lock:
            if self._half:
                graph, slots, outputs = self._graph_for(*((t.shape, t.dtype) for t in tensors))
                for slot, tensor in zip(slots, tensors, strict=True):
                    slot.copy_(tensor)
                graph.replay()
            else:
                outputs = self._module(*(tensor.to(self._device) for tensor in tensors))
            return tuple(output.float().cpu().numpy() for output in outputs)

    def _record(
        self, *signature: tuple[torch.Size, torch.dtype]
    ) -> tuple[torch.cuda.CUDAGraph, list[torch.Tensor], tuple[torch.Tensor, ...]]:
        slots = [
            torch.zeros(size, dtype=self._dtype if kind.is_floating_point else kind, device="cuda")
            for size, kind in signature
        ]
        with _RECORDING:
            self._module(*slots)  # lets the libraries choose kernels and allocate before recording
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=self._pool, capture_error_mode="thread_local"):
                outputs = self._module(*slots)
        return graph, slots, outputs
