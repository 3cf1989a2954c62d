"""The one image encoder that every head shares."""

from affordance_ros.encode.crops import CROP_PX, square_crop
from affordance_ros.encode.encoder import ENCODER_MODEL, Encoder

__all__ = ["CROP_PX", "ENCODER_MODEL", "Encoder", "square_crop"]
