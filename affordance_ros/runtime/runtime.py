"""Choosing the device and the precision."""

import ctypes
import os
from importlib.util import find_spec

from affordance_ros.errors import AffordanceError
from affordance_ros.runtime.spec import Network, NetworkSpec


class Runtime:
    """CUDA in half precision where there is a GPU; else OpenVINO; else plain PyTorch."""

    def __init__(self, device: str = "auto", precision: str = "auto") -> None:
        has_cuda = device != "cpu" and _has_cuda()
        if device == "cuda" and not has_cuda:
            raise AffordanceError("device is 'cuda' but PyTorch finds no GPU; use auto or cpu")
        self.device = "cuda" if has_cuda else "cpu"
        self.threads = int(os.environ.get("AFFORDANCE_THREADS", 0))
        self.precision = precision
        self._in_use: dict[str, str] = {}

    def load(self, spec: NetworkSpec) -> Network:
        fast = self.precision != "fp32" and not spec.exact
        if self.device == "cpu" and find_spec("openvino"):
            from affordance_ros.runtime.openvino_backend import OpenVinoNetwork

            converted = OpenVinoNetwork(spec, fast, self.threads)
            self._in_use[spec.name] = converted.description
            return converted
        from affordance_ros.runtime.torch_backend import TorchNetwork

        network = TorchNetwork(spec, self.device, fast)
        self._in_use[spec.name] = network.description
        return network

    @property
    def description(self) -> str:
        """What each loaded network really runs on."""
        return "; ".join(f"{name}: {how}" for name, how in self._in_use.items()) or self.device


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # spares machines without a driver the import of torch
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
