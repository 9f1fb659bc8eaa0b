#!/usr/bin/env bash
# Runs a third-party program on lavapipe with and without the layer. Its output must not change, and the layer must
# report nothing but the true findings listed for it.
#
#   run.sh FENCEPOST TRUE_FINDINGS PROGRAM [ARGUMENT...]     TRUE_FINDINGS is a regular expression for rule ids
set -euo pipefail
fencepost=$1 true_findings=$2
shift 2

for tool in xvfb-run "$1"; do
    command -v "$tool" >/dev/null || { echo "$tool is not installed" && exit 77; }
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
drivers=(/usr/share/vulkan/icd.d/lvp_icd*.json)
export VK_DRIVER_FILES=${drivers[0]} XDG_RUNTIME_DIR=$scratch XDG_DATA_HOME=$scratch
export LIBGL_ALWAYS_SOFTWARE=1 MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink
unset WAYLAND_DISPLAY
on_a_display() { xvfb-run -a -s '-screen 0 800x600x24' "$@"; }

on_a_display "$@" >"$scratch/plain"
status=0
VK_FENCEPOST_SYNC_LOG_FILE=$scratch/report on_a_display "$fencepost" run -- "$@" >"$scratch/layered" || status=$?
cat "$scratch/report"
((status == 0 || status == 66))
diff "$scratch/plain" "$scratch/layered"
grep -Eq '^fencepost: summary: .* [1-9][0-9]* submits' "$scratch/report"
if grep -E '^fencepost: (error|warning): ' "$scratch/report" | grep -Ev ": ($true_findings) "; then exit 1; fi
