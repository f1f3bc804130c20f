#!/usr/bin/env bash
# Usage: gpu_bundle.sh BUILD MUJOCO BUNDLE
# Gathers the programs of a build with tests, their libraries and the models, for gpu_check.sh.
set -euo pipefail
build=$1 mujoco=$2 bundle=$3
root=$(cd "$(dirname "$0")/.." && pwd)
limit=50

rm -rf "$bundle"
mkdir -p "$bundle/bin" "$bundle/lib/plugin"
cp "$build"/{mjvbd,mjvbd_bench_worlds} "$build"/tests/test_{device_agreement,plugin_batch} \
  "$build"/tests/test_coupling_{air,bodies,buffers,contact,elasticity,impacts,meter} \
  "$build"/tests/test_coupling_{motion,schedule,surfaces} \
  "$bundle/bin"
cp "$mujoco/plugin/libsdf_plugin.so" "$bundle/lib/plugin"
cp -r "$root/models" "$root/bench/gpu_peers.py" "$bundle"
cp "$root/tests/gpu_check.sh" "$bundle/check"

# every machine has its own C and C++ libraries
ldd "$bundle"/bin/* | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -Ev '/lib(c|m|dl|rt|pthread|resolv|anl|gcc_s|stdc\+\+)\.so' | xargs cp -L -t "$bundle/lib"
strip --strip-debug "$bundle"/bin/* "$bundle/lib/libmjvbd.so"

size=$(du -sm "$bundle" | cut -f1)
echo "The bundle is ${bundle#"$root"/}, $size MiB"
[ "$size" -lt $limit ] || { echo "That is over the limit of $limit MiB" >&2 && exit 1; }
