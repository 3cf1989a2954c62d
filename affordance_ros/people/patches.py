"""The patches that DINOv2 cuts an image into."""

PATCH_PX = 14
