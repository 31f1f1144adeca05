#!/usr/bin/env bash
# programs.sh DIR fails unless the Go programs that the release in DIR documents still build against this checkout.
set -euo pipefail
released=${1:?name the folder with the released source}
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/example"
cp "$released"/examples/rack/*.go test/compat/testdata/3eac75a/names.go "$work"
cp "$released/pkg/function/example_test.go" "$work/example"
cp go.mod go.sum "$work"
module=$(go list -m)
go mod edit -C "$work" -module example.com/rack -require "$module@v0.0.0" -replace "$module=$PWD"
go vet -C "$work" ./...
