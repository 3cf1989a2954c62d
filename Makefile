PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
BUILD_INPUTS := pyproject.toml setup.py requirements.txt CMakeLists.txt \
	$(wildcard msg/* srv/* launch/*.py config/*.* resource/ros_wheels.*)

ifeq ($(shell uname -m),x86_64)
# The release that is tested. The package itself accepts a range.
TORCH := torch==2.13.0
# .venv holds a ROS of its own, which a sourced distribution would shadow.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH
else
# A Jetson's torch is the vendor's, installed system-wide.
VENV_OPTIONS := --system-site-packages
endif

.PHONY: demo test install
demo: install
	$(BIN)/affordance demo

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest

install: $(INSTALLED)
$(INSTALLED): $(BUILD_INPUTS)
	scripts/system_packages $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install $(TORCH) --editable '.[test]'
	touch $@
