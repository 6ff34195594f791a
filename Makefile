PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test soak bench lint setup-ros test-ros gazebo test-gazebo

setup: .venv/ready

.venv/ready: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/agv demo

test: setup
	$(BIN)/pytest --numprocesses auto

soak: setup
	$(BIN)/python -m bench.soak

# Every figure takes hours. ONLY=scale runs one section.
bench: setup
	$(BIN)/python -m bench $(ONLY)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ROS 2 and Gazebo for machines that have neither, each in an environment of its own under .envs.
ROS ?= kilted
CONDA ?= micromamba
PINS_jazzy := 'numpy==1.26.*' 'numba==0.59.*'  # as on Ubuntu 24.04
CACHE_jazzy := NUMBA_CACHE_DIR=$(CURDIR)/.envs/jazzy/kernels  # two versions of numba would evict each other
COMPILE_KERNELS := from agv_fleet.processes import simulation as s; s.compile_kernels(s.shift(1, 0, None, True))
ROS_TOOLS := setup.py tools/install_ros_wheels.sh
IN_GAZEBO := $(CONDA) run --prefix $(CURDIR)/.envs/gazebo

.envs/kilted/ready .envs/jazzy/ready: .envs/%/ready: $(ROS_TOOLS)
	$(PYTHON) -m venv .envs/$*
	tools/install_ros_wheels.sh .envs/$* $* $(PINS_$*)
	touch $@

.envs/gazebo/bin/gz:
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.envs/gazebo --channel conda-forge \
		python=3.11 pip gz-sim=10 gz-transport-python gz-msgs-python

.envs/gazebo/ready: $(ROS_TOOLS) | .envs/gazebo/bin/gz
	tools/install_ros_wheels.sh .envs/gazebo kilted
	touch $@

setup-ros: .envs/$(ROS)/ready

test-ros: setup-ros
	$(CACHE_$(ROS)) .envs/$(ROS)/bin/python -c '$(COMPILE_KERNELS)'
	$(CACHE_$(ROS)) .envs/$(ROS)/bin/pytest test/ros -m 'not gazebo' --numprocesses 3 --dist worksteal

gazebo: .envs/gazebo/ready
	$(IN_GAZEBO) agv gazebo $(if $(DISPLAY),,--headless)

test-gazebo: .envs/gazebo/ready
	$(IN_GAZEBO) pytest test/ros -m gazebo
