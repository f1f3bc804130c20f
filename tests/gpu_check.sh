#!/usr/bin/env bash
# Usage: check [STAGE ...]
# Checks the CUDA back end on a GPU, the most informative stages first. It runs from a bundle that
# `./run gpu-bundle` made, and needs nothing else but the driver. A stage whose tool is missing is
# skipped. Each writes its output to $OUT, or to results/ in the bundle, as it goes.
set -uo pipefail
results=$(realpath -m "${OUT:-$(dirname "$0")/results}")
cd "$(dirname "$0")" && mkdir -p "$results" || exit

export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$PATH:/usr/local/cuda/bin
export MJVBD_TEST_ROOT=$PWD MJVBD_TEST_BACKEND=cuda MJVBD_TEST_NEEDS_DEVICE=1
named=" $* " ran=0 problems=0

# stage NAME SECONDS TOOL COMMAND
stage() {
  [[ $named == "  " || $named == *" $1 "* ]] || return 0
  echo "== $1"
  local start=$SECONDS code=0 outcome="skipped, for want of $3"
  if command -v "$3" >/dev/null; then
    timeout --kill-after=5 "$2" bash -o pipefail -c "$4" 2>&1 | tee "$results/$1.txt"
    code=$?
    case $code in
      0) outcome=passed ;;
      124 | 137) outcome="ran out of time" ;;
      *) outcome=failed ;;
    esac
  fi
  echo "$1: $outcome, in $((SECONDS - start)) s" | tee -a "$results/summary.txt"
  ran=$((ran + 1)) problems=$((problems + (code != 0)))
  return $code
}

# simulate MODEL WORLDS SECONDS [WRAPPER ...]
simulate() {
  "${@:4}" bin/mjvbd run "models/$1.xml" --worlds "$2" --seconds "$3" --backend cuda
}

# Criterion's workers would not run under the sanitizer, so it gets the command. Without slabs it
# sees the bounds of each array. The last scene has teams of one warp.
sanitize() {
  local code=0 scene
  for scene in "bar 2 0.02" "grasp 2 0.01" "towel 1 0.005" "bar 600 0.0013"; do
    # shellcheck disable=SC2086  # the scene is three words
    MJVBD_CUDA_SLABS=off simulate $scene compute-sanitizer --tool "$1" --error-exitcode 9 \
      --print-limit 5 | grep '^=====' || code=1
  done
  return $code
}

# The profiler takes the kernels of a graph one by one. The first launches only send the worlds.
profile() {
  simulate "$1" "$2" 0.02 ncu --launch-skip 12 --launch-count 6 --section SpeedOfLight \
    --section Occupancy --section WarpStateStats
}

physics() {
  printf 'bin/test_coupling_%s\n' "$@" | xargs -P 2 -I {} env {} --jobs 3 --timeout 200
}
export -f simulate sanitize profile physics

if ! stage start 60 bash 'simulate bar 1 0.01 && simulate towel 1 0.01'; then
  echo "The CUDA back end does not run here"
  exit 1
fi
stage agreement 200 bash 'bin/test_device_agreement --jobs 4 --timeout 150'
for tool in memcheck racecheck synccheck; do
  stage $tool 200 compute-sanitizer "sanitize $tool"
done
stage throughput 280 bash 'bin/mjvbd_bench_worlds models/bar.xml throughput'
stage garment 200 bash 'bin/mjvbd_bench_worlds models/bar.xml garment'
stage profile 280 ncu 'profile bar 1024 && profile shirt 1'
stage peers 280 python3 'python3 gpu_peers.py'
stage batches 200 bash 'bin/test_plugin_batch --jobs 4 --timeout 150'
stage contact 280 bash 'physics buffers contact impacts meter surfaces'
stage physics 280 bash 'physics air bodies elasticity motion schedule'
stage initcheck 200 compute-sanitizer 'sanitize initcheck'

[ $ran -gt 0 ] || { echo "There is no stage called $*" && exit 2; }
echo "The results are in $results"
[ $problems = 0 ] || { echo "$problems of the stages did not pass" && exit 1; }
