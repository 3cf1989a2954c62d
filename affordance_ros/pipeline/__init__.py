"""The scheduler that serves the API, the command line and the nodes."""

from affordance_ros.pipeline.pipeline import Pipeline
from affordance_ros.pipeline.stages import STAGE_NAMES, Stages, load_stage, load_stages

__all__ = ["STAGE_NAMES", "Pipeline", "Stages", "load_stage", "load_stages"]
