#!/bin/sh
# Usage: embed.sh ROOT PATH...
# Prints the C source of orr_assets (assets.h) for the given files under ROOT.
set -eu
export LC_ALL=C
cd "$1"
shift
paths=$(printf '%s\n' "$@" | sort)

echo '#include "model/base/assets.h"'
n=0
for path in $paths; do
    echo "static const unsigned char file$((n += 1))[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo 'const OrrAsset orr_assets[] = {'
n=0
for path in $paths; do
    n=$((n + 1))
    echo "{\"$path\", (const char *)file$n, sizeof file$n - 1},"
done
echo '{NULL, NULL, 0}};'
