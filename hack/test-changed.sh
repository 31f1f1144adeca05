#!/usr/bin/env bash
# test-changed.sh BASE COMMAND... vets the packages whose Go files differ from BASE, and tests the quick ones with COMMAND.
set -euo pipefail
base=${1:?name the commit to compare with}
slow='/test/(bench|e2e|faults|install|karpenter|long|nodes|random)$'

files=$(git diff --name-only "$base" -- && git ls-files --others --exclude-standard)
changed=() untested=()
while read -r file; do
  if [[ $file == *.go && $file != examples/rack/* && -d $(dirname "$file") ]]; then
    changed+=("./$(dirname "$file")")
  elif [[ -n $file && $file != *.md ]]; then
    untested+=("$file")
  fi
done <<<"$files"

quick=()
if ((${#changed[@]})); then
  go vet -tags nodes "${changed[@]}"
  packages=$(go list -tags nodes -f '{{.ImportPath}} {{or .TestGoFiles .XTestGoFiles | len}}' "${changed[@]}")
  while read -r package tests; do
    if [[ $package =~ $slow ]]; then
      untested+=("$package")
    elif ((tests)); then
      quick+=("$package")
    else
      # A package without tests of its own is tested through those that import it.
      while read -r importer imports; do
        [[ " $imports " != *" $package "* || $importer =~ $slow ]] || quick+=("$importer")
      done < <(go list -f '{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}' ./...)
    fi
  done <<<"$packages"
fi

if ((${#quick[@]})); then "${@:2}" "${quick[@]}"; else echo "no test was run"; fi
if ((${#untested[@]})); then echo "not tested, so run make presubmit: ${untested[*]}"; fi
