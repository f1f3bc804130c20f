#!/usr/bin/env bash
# wrong_mujoco.sh PYTHON LIBRARY: LIBRARY was built for another MuJoCo than PYTHON's. Loading it and
# compiling a model must raise an ordinary error that names both versions.
set -uo pipefail

output=$("$1" -c 'import sys, mujoco
mujoco.set_mju_user_warning(lambda message: None)
mujoco.mj_loadPluginLibrary(sys.argv[1])
mujoco.MjModel.from_xml_path(sys.argv[2])' "$(realpath "$2")" "$(dirname "$0")/../models/towel.xml" 2>&1)
status=$?
expected='ValueError.*built for MuJoCo [0-9.]+, but the program runs MuJoCo [0-9.]+'
if [ $status -ne 1 ] || ! [[ $output =~ $expected ]]; then
  printf 'Expected a version error, but got status %s and:\n%s\n' $status "$output" >&2
  exit 1
fi
echo "Refused as it should be: $2"
