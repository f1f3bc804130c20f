#!/usr/bin/env bash
# Usage: kernel_resources.sh FOLDER
# Prints what the kernels take, from the assembler's reports in FOLDER. Fails if any spills a
# register, or if the inner kernel has too many, or too few warps on sm_90.
set -euo pipefail

awk '
  function min(a, b) { return a < b ? a : b }
  function before(word,  k) {
    for (k = 3; k <= NF; k++) if ($k ~ "^" word) return $(k - 2)
    return 0
  }
  BEGIN {
    print "| Kernel | For | Registers | Spilled, bytes | Stack | Shared memory | Occupancy |"
    print "|---|---|---|---|---|---|---|"
  }
  /Compiling entry function/ {
    split($0, quoted, "\047")
    row = quoted[2] " | " quoted[4]
    rows[++count] = row
  }
  /spill stores/ { spills[row] += $5 }
  /Used [0-9]+ registers/ {
    registers[row] = $5
    stack[row] = before("cumulative")
    shared[row] = before("smem")
  }
  END {
    for (k = 1; k <= count; k++) {
      row = rows[k]
      inner = row ~ /inner/
      threads = inner ? 256 : 128

      # an sm_90 has 228 KiB, 2,048 threads, and four files of 512 registers by warp, given by eights
      warps = 4 * int(64 / int((registers[row] + 7) / 8))
      blocks = min(int(32 * warps / threads), int(228 * 1024 / (shared[row] + 1024)))
      occupancy = row ~ /sm_90/ ? 100 * blocks * threads / 2048 : 0
      printf "| %s | %d | %d | %d | %d | %s |\n", row, registers[row], spills[row], stack[row],
        shared[row], occupancy ? occupancy " %" : ""
      failed += spills[row] > 0
      failed += inner && (registers[row] > 96 || occupancy && occupancy < 33)
    }
    if (count == 0 || failed) print "The kernels take more than they may" > "/dev/stderr"
    exit count == 0 || failed
  }' "$1/inner.txt" "$1/serve.txt"
