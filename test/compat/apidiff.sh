#!/usr/bin/env bash
# apidiff.sh DIR fails if an exported Go name of the release whose source is in DIR is lost, or has changed its type.
set -euo pipefail
released=${1:?name the folder with the released source} module=$(go list -m)

[[ -f $released/api ]] || (cd "$released" && apidiff -m -w api "$module")
# The packages under test are the project's own test harness, and no part of the product.
broken=$(apidiff -m -incompatible "$released/api" "$module" 2>&1 | sed -E "\#^Ignoring internal package#d; \#^- (\./|package $module/)test/#d")
[[ -z $broken ]] || { echo "these changes break programs written for ${released##*/}:"$'\n'"$broken" >&2; exit 1; }
