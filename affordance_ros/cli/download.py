"""`affordance download`: fetch and convert the models while there is a network."""

import argparse

from huggingface_hub.constants import HF_HUB_CACHE

from affordance_ros.config import Config
from affordance_ros.encode import ENCODER_MODEL
from affordance_ros.encode.encoder import TEXT_FILES
from affordance_ros.encode.text import TextEncoder
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import Pipeline
from affordance_ros.runtime import Runtime, model_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    model_folder(ENCODER_MODEL, TEXT_FILES)  # so that `teach` works offline too
    config = read_settings(arguments, Config)
    TextEncoder(Runtime(config.device, config.precision))  # the pipeline loads it on first use
    print(f"Ready: {Pipeline(config).device}")
    print(f"For another machine, copy {HF_HUB_CACHE} to the same place under its home folder.")
