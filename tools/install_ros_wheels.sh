#!/usr/bin/env bash
# Put ROS 2 and this package into a Python environment, on a machine with no ROS installation. Needs a C++ compiler.
# Usage: install_ros_wheels.sh PREFIX kilted|jazzy [REQUIREMENT...]
set -euo pipefail
prefix=$(realpath "$1")
distribution=$2
shift 2
cd "$(dirname "$0")/.."
export PATH=$prefix/bin:$PATH

pip install --quiet --editable ".[$distribution]" pytest pytest-xdist hypothesis "$@"

build=$(mktemp -d)
trap 'rm -r "$build"' EXIT
export AMENT_PREFIX_PATH=$prefix
cmake -S tools/tf2_msgs -B "$build" -Wno-dev --log-level=ERROR -DBUILD_TESTING=OFF -DCMAKE_INSTALL_MESSAGE=NEVER \
  -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_PREFIX="$prefix" -DPython3_EXECUTABLE="$prefix/bin/python" >/dev/null
cmake --build "$build" --parallel 2 --target install >/dev/null
