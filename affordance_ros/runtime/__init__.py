"""Runs a PyTorch network fast on the device at hand."""

from affordance_ros.runtime.hub import model_folder, weights_identity
from affordance_ros.runtime.runtime import Runtime
from affordance_ros.runtime.spec import HEADS, Network, NetworkSpec

__all__ = ["HEADS", "Network", "NetworkSpec", "Runtime", "model_folder", "weights_identity"]
