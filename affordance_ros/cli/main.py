"""The `affordance` command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from affordance_ros import __version__
from affordance_ros.cli.extras import how_to_install
from affordance_ros.errors import AffordanceError

# Each module has add_arguments(parser) and run(arguments). Only the chosen one is imported.
COMMANDS = {
    "run": ("cli.run", "process an image, a frame folder or a bag"),
    "up": ("cli.up", "start the ROS 2 nodes"),
    "replay": ("cli.replay", "publish a bag, a frame folder or the built-in scene as a camera"),
    "demo": ("cli.demo", "run on the built-in scene"),
    "teach": ("cli.teach", "add objects, affordances, grips or rooms from a YAML file"),
    "doctor": ("cli.doctor", "check the installation, the models and the camera's topics"),
    "download": ("cli.download", "prepare the models for a robot with no network"),
    "bench": ("benchmark.command", "time every stage beside the stock pipeline"),
    "stream": ("benchmark.stream", "time the running nodes on a 30 Hz camera in another process"),
    "reaction": ("benchmark.reaction", "time how soon the running nodes follow a change"),
    "requests": ("benchmark.requests", "time words, grasps, reach and placing, also over ROS"),
    "train knowledge": ("training.knowledge.command", "attribute and room heads, graph and tree"),
    "train words": ("training.words", "the everyday words that requests are weighed against"),
    "train int8": ("training.int8", "the ranges of the eight-bit layers"),
    "train people": ("training.people.command", "the body mask"),
    "train segment": ("training.segment.command", "the networks that merge patches into objects"),
    "train outline": ("training.outline.command", "when to ask SAM, and which masks are objects"),
    "train grasp": ("training.grasp.command", "the grasp scorer, from physics trials"),
    "train interact": ("training.interact.command", "the AffordanceUPT head"),
    "train parts": ("training.parts.command", "handles, working ends and openings"),
    "train orient": ("training.orient.command", "the PoseContrast head"),
    "eval real": ("evaluation.real.command", "real hands and scenes, scored by labelled points"),
    "eval world": ("evaluation.world.command", "grasps, ids and memory over time"),
    "eval find": ("evaluation.find", "requests in words on real scenes"),
    "eval teach": ("evaluation.teach", "what a taught object claims in real scenes"),
    "eval reaches": ("evaluation.reaches", "simulated arms that reach for an object"),
    "eval objects": ("evaluation.objects", "attributes and affordances of photographs"),
    "eval names": ("evaluation.names", "names, their scores and uses in real scenes"),
    "eval parts": ("evaluation.parts", "handles in real photographs of tools"),
    "eval rooms": ("evaluation.rooms", "room accuracy"),
    "eval cornell": ("evaluation.cornell", "affordances and grasps on whole Cornell frames"),
    "eval segment": ("evaluation.segment.command", "object masks on OSD"),
    "eval detect": ("evaluation.detect", "the fast detector against stock DETR"),
    "eval lift": ("evaluation.lift.command", "lift trials in MuJoCo"),
    "eval clear": ("evaluation.clear.command", "a simulated arm clears tables into a tray"),
    "eval interact": ("evaluation.interact.command", "Gibsonian and telic pairs"),
    "eval orient": ("evaluation.orient.command", "orientation and habitats"),
    "eval gazebo": ("evaluation.gazebo", "the built-in scene in Gazebo, through the nodes"),
    "eval report": (
        "evaluation.report.command",
        "score results against labels, or compare two runs",
    ),
}
GROUPS = {"train": "train a head from a data folder", "eval": "measure accuracy"}


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="affordance", description="Affordances from RGB-D.")
    parser.add_argument("--version", action="version", version=__version__)
    levels = {"": parser.add_subparsers(required=True, metavar="COMMAND")}
    for name, (module_name, summary) in COMMANDS.items():
        group, _, leaf = name.rpartition(" ")
        if group not in levels:
            parent = levels[""].add_parser(group, help=GROUPS[group])
            levels[group] = parent.add_subparsers(required=True, metavar="WHAT")
        command = levels[group].add_parser(leaf, help=summary, description=summary)
        if name.split() == list(words[: len(name.split())]):
            module = import_module(f"affordance_ros.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    logging.basicConfig(format="%(message)s")
    logging.getLogger("affordance_ros").setLevel(logging.INFO)
    try:
        arguments = build_parser(words).parse_args(words)
        return int(arguments.run(arguments) or 0)
    except (AffordanceError, OSError) as error:
        print(f"affordance: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"affordance: {how_to_install(str(error.name))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except SystemError as error:  # Numba wraps a Ctrl-C that lands while it returns a value
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        return 130
