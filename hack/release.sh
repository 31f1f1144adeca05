#!/usr/bin/env bash
# release.sh VERSION IMAGE DIR writes the files of a release into DIR. The same commit and Go give the same bytes.
#
#   CLI_PLATFORMS  what to build the CLI for
#   RELEASE_URL    where the archives will be, for the krew manifest
set -euo pipefail
version=$1 image=$2 dir=$(realpath -m "$3")
platforms=${CLI_PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
cd "$(dirname "$0")/.."
module=$(go list -m)
url=${RELEASE_URL:-https://$module/releases/download/$version}

fail() { echo "$0: $*" >&2; exit 1; }
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "VERSION must be like v1.2.0, not \"$version\""
[[ $image =~ ^[a-z0-9][a-z0-9.:/_-]*$ ]] || fail "IMAGE must be the image's repository, such as registry.example.com/nodekeeper, not \"$image\""
[[ -z $(git status --porcelain --untracked-files=no) ]] || echo "$0: warning: changes that are not committed go into this release" >&2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

cat >"$work/krew.yaml" <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: nodekeeper
spec:
  version: $version
  homepage: https://$module
  shortDescription: Forecast, drain, freeze and explain nodes
  description: Forecasts a drain on any cluster. With nodekeeper installed, also drains, fences and freezes nodes.
  platforms:
EOF

for platform in $platforms; do
  os=${platform%/*} arch=${platform#*/} program=nodekeeper format=tar.gz
  [[ $os != windows ]] || program=nodekeeper.exe format=zip
  archive=nodekeeper_${version}_${os}_$arch.$format
  echo "==> $archive"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X $module/internal/version.version=$version" -o "$work/$program" ./cmd/kubectl-nodekeeper
  # git gives each file the commit's time, and no owner.
  git -c tar.umask=022 archive --output "$work/out/$archive" --add-file "$work/$program" HEAD LICENSE
  cat >>"$work/krew.yaml" <<EOF
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $url/$archive
      sha256: "$(sha256sum <"$work/out/$archive" | cut -d' ' -f1)"
      bin: $program
EOF
done
mv "$work/krew.yaml" "$work/out/krew.yaml"

# `helm package` would put the time of day into the archive.
mkdir "$work/chart" && cp -r deploy/chart "$work/chart/nodekeeper"
sed -i "s|^version: .*|version: ${version#v}|; s|^appVersion: .*|appVersion: $version|" "$work/chart/nodekeeper/Chart.yaml"
sed -i "s|^  repository: .*|  repository: $image|" "$work/chart/nodekeeper/values.yaml"
tar --create --sort=name --mtime="@$(git log -1 --format=%ct)" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX -C "$work/chart" nodekeeper |
  gzip --no-name >"$work/out/nodekeeper-${version#v}.tgz"

kubectl kustomize deploy/standalone | sed "s|ko://$module/cmd/nodekeeper|$image:$version|" >"$work/out/nodekeeper.yaml"

(cd "$work/out" && export LC_ALL=C && sha256sum -- * >"$work/checksums.txt")
mkdir -p "$dir" && cp "$work"/out/* "$work/checksums.txt" "$dir"
echo "==> wrote $dir. The chart and the manifest name the image $image:$version, which \`make image\` pushes."
