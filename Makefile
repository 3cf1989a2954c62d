PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
BIN := .venv/bin
INSTALLED := .venv/.installed
LOOPS := .venv/.loops
BUILD_INPUTS := pyproject.toml setup.py requirements.txt CMakeLists.txt \
	$(wildcard msg/* srv/* action/* launch/*.py config/*.* resource/*.*)

ifeq ($(shell uname -m),x86_64)
# The release that is tested. The package itself accepts a range.
PINS := torch==2.13.0
# .venv holds a ROS of its own, which a sourced distribution would shadow.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH
else
# A Jetson's torch is the vendor's, installed system-wide.
VENV_OPTIONS := --system-site-packages
PINS := --requirement requirements.txt
endif

.PHONY: demo test sim install
demo: install
	$(BIN)/affordance demo

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

sim: install .sim/bin/gz
	$(BIN)/affordance eval gazebo --gazebo .sim

.sim/bin/gz:
	$(if $(CONDA),,$(error install micromamba, mamba or conda, which fetches Gazebo))
	scripts/system_packages $(PYTHON) --renderer
	$(CONDA) create --yes --prefix $(CURDIR)/.sim --override-channels --channel conda-forge \
		gz-sim=10.1.0 gz-transport-python gz-msgs-python python=3.11

install: $(INSTALLED) $(LOOPS)
$(INSTALLED): $(BUILD_INPUTS)
	scripts/system_packages $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install $(PINS) --editable '.[test,training]'
	touch $@

# Numba's cache does not notice a changed constant or function in another file.
$(LOOPS): $(wildcard $(patsubst %,affordance_ros/%/*.py,geometry people segment outline world parts grasp reach place camera)) | $(INSTALLED)
	find affordance_ros -name '*.nb[ic]' -delete
	touch $@
