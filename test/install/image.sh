#!/usr/bin/env bash
# Runs `make image` and `make manifest` against a registry on loopback, on an empty base image, and checks what they push.
set -euo pipefail
cd "$(dirname "$0")/../.."

fail() { echo "$0: $*" >&2; exit 1; }

work=$(mktemp -d)
export DOCKER_CONFIG=$work # nobody's own credentials
echo '{}' > "$work/config.json"
crane registry serve --address 127.0.0.1:0 2> "$work/registry.log" &
server=$!
trap 'kill $server; rm -rf "$work"' EXIT
until port=$(grep -soP 'serving on port \K[0-9]+' "$work/registry.log"); do
  kill -0 $server || fail "the registry did not start: $(cat "$work/registry.log")"
  sleep 0.1
done
base=127.0.0.1:$port/base repository=127.0.0.1:$port/nodekeeper

mkdir "$work/tmp" && tar -cf "$work/layer.tar" -C "$work" tmp
crane append --oci-empty-base --new_layer "$work/layer.tar" --new_tag "$base:empty"
for arch in amd64 arm64; do
  crane mutate "$base:empty" --set-platform "linux/$arch" --tag "$base:$arch"
done
crane index append --manifest "$base:amd64" --manifest "$base:arm64" --tag "$base:latest"

settings=(IMAGE="$repository" BASE_IMAGE="$base:latest" VERSION=v0.0.0-test DIST="$work")
make image "${settings[@]}"
image=$repository:v0.0.0-test
for arch in amd64 arm64; do
  config=$(crane config --platform "linux/$arch" "$image")
  for want in '"User":"65532:65532"' '"Entrypoint":["/ko-app/nodekeeper"]'; do
    [[ $config == *"$want"* ]] || fail "the $arch image lacks $want: $config"
  done
  crane export --platform "linux/$arch" "$image" "$work/files.tar"
  tar -xOf "$work/files.tar" --wildcards '*ko-app/nodekeeper' > "$work/$arch"
  built=$(go version -m "$work/$arch")
  [[ $built == *CGO_ENABLED=0* && $built == *GOARCH=$arch* ]] || fail "the $arch program is not static, or not for $arch: $built"
  echo "ok: linux/$arch is static and not root, $(du -m "$work/$arch" | cut -f1) MB"
done
program=$work/$(go env GOHOSTARCH)
chmod +x "$program"
[[ $("$program" version) == "nodekeeper v0.0.0-test "* ]] || fail "the program does not know its version"

make manifest OVERLAY=knative/default "${settings[@]}"
named=$(grep -oP ' image: \K.*' "$work/nodekeeper.yaml" | sort -u)
[[ $named == "$repository"*"@$(crane digest "$image")" ]] || fail "the manifest names other images: $named"
echo "ok: the manifest names only $named"
