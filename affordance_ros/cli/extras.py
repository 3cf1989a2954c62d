"""Which of the package's extras brings each optional library."""

EXTRAS = {
    "coal": "reach",
    "pinocchio": "reach",
    "example_robot_data": "simulation",
    "mujoco": "simulation",
    "vhacdx": "simulation",
    "matplotlib": "evaluation",
    "pycocotools": "evaluation",
    "yourdfpy": "training",
}
"""By the name under which it is imported."""


def how_to_install(module: str) -> str:
    library = module.partition(".")[0]
    if extra := EXTRAS.get(library):
        return f"{library} is not installed; pip install 'affordance_ros[{extra}]' brings it"
    return f"{module} is not installed; install requirements.txt and, for the nodes, ROS 2"
