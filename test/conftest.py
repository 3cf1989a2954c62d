import pytest

from affordance_ros.config import Config
from affordance_ros.pipeline import Pipeline, load_stages
from affordance_ros.runtime import Runtime
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import builtin_scene


@pytest.fixture(scope="session")
def stages():
    """The real models, loaded once."""
    return load_stages(Config(), Runtime())


@pytest.fixture
def pipeline(stages):
    return Pipeline(stages=stages)


@pytest.fixture(scope="session")
def builtin():
    return render(builtin_scene(), noise_seed=0)
