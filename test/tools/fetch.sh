#!/usr/bin/env bash
# fetch.sh PROGRAM DIR puts a program that Go cannot build into DIR, by way of a cache.
#
#   kube-apiserver  with the controller manager, the scheduler and kubectl: from $KUBERNETES_BIN,
#                   else conda-forge, else the official release ($KUBERNETES_RELEASES)
#   kubelet         with kube-proxy: from conda-forge, else the official release
#   coredns, psql   from conda-forge; psql with all of PostgreSQL
#   promtool, prometheus
#                   from Debian's or Ubuntu's package, unpacked and not installed, else the official release ($PROMETHEUS_RELEASES)
#   fence_ipmilan   with ipmitool and ipmi_sim: from Debian's or Ubuntu's packages, unpacked and not installed
#   helm            from conda-forge, else built from its Go module
#   moto_server     from conda-forge, else pip
#
# KUBERNETES names another version of Kubernetes.
# CONDA names micromamba, mamba or conda; CONDA=none does without. Downloads are checked against their SHA-256.
set -euo pipefail

kubernetes=${KUBERNETES:-1.34.3} prometheus=2.42.0 moto=5.1.22 helm=4.2.0
program=${1:?which program} dir=${2:?which folder}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/nodekeeper
conda=${CONDA:-$(command -v micromamba || command -v mamba || command -v conda || echo none)}
arch=$(go env GOHOSTARCH)

fail() { echo "$0: $*" >&2; exit 1; }

# download URL FILE SUM_URL
download() {
  echo "==> downloading $1"
  curl --fail --location --progress-bar --output "$2.part" "$1" || fail "cannot download $1"
  local want
  want=$(curl --fail --location --silent --show-error "$3" | awk -v name="${1##*/}" 'NF == 1 || $2 == name { print $1 }')
  [[ $(sha256sum "$2.part" | cut -d' ' -f1) == "$want" ]] || { rm "$2.part"; fail "$1 does not match its SHA-256"; }
  mv "$2.part" "$2"
}

from_conda() {
  echo "==> installing $* from conda-forge"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

needs_conda() { fail "$program needs micromamba, mamba or conda"; }

kubernetes_release() {
  for name in "${names[@]}"; do
    local url=${KUBERNETES_RELEASES:-https://dl.k8s.io/release}/v$kubernetes/bin/linux/$arch/$name
    download "$url" "$prefix/bin/$name" "$url.sha256"
    chmod +x "$prefix/bin/$name"
  done
}

# unpack PACKAGE... puts those of the packages that the distribution has into $prefix/root.
unpack() (
  echo "==> unpacking $program from the distribution's packages"
  cd "$prefix" && mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || exit
  for package; do "${apt[@]}" download "$package" 2>/dev/null && dpkg --extract ./*.deb root && rm ./*.deb; done
  rm -rf lists ./*.bin
)

prometheus_from_apt() { unpack "$program" prometheus && mv "$prefix/root/usr/bin/$program" "$prefix/bin/" && rm -rf "$prefix/root"; }

fence_agents_from_apt() {
  command -v apt-get >/dev/null || fail "fence_ipmilan needs Debian or Ubuntu"
  local root=$prefix/root name
  unpack fence-agents{,-common,-ipmilan} python3-{pexpect,ptyprocess,pycurl} ipmitool libfreeipmi17 openipmi libopenipmi0{,t64} libpopt0 || true
  [[ -f $root/usr/sbin/fence_ipmilan && -f $root/usr/bin/ipmi_sim ]] || fail "cannot unpack fence-agents and openipmi"
  for name in ipmitool ipmi_sim; do
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%s exec %s "$@"\n' "$(echo "$root"/usr/lib/*-linux-gnu)" "$root/usr/bin/$name" >"$prefix/bin/$name"
  done
  printf '#!/bin/sh\n{ echo ipmitool_path=%s; cat; } | PYTHONPATH=%s /usr/bin/python3 %s\n' \
    "$prefix/bin/ipmitool" "$root/usr/share/fence:$root/usr/lib/python3/dist-packages" "$root/usr/sbin/fence_ipmilan" >"$prefix/bin/fence_ipmilan"
  chmod +x "$prefix"/bin/*
}

prometheus_from_anywhere() {
  command -v apt-get >/dev/null && prometheus_from_apt && return
  local url=${PROMETHEUS_RELEASES:-https://github.com/prometheus/prometheus/releases/download}/v$prometheus
  local name=prometheus-$prometheus.linux-$arch
  download "$url/$name.tar.gz" "$prefix/release.tar.gz" "$url/sha256sums.txt"
  tar -xzf "$prefix/release.tar.gz" -C "$prefix/bin" --strip-components 1 "$name/$program"
}

helm_from_source() {
  echo "==> building helm"
  GOBIN=$prefix/bin go install "helm.sh/helm/v4/cmd/helm@v$helm"
}

moto_from_pip() {
  echo "==> installing moto with pip"
  python3 -m venv "$prefix" || fail "moto needs micromamba, mamba, conda, or python3 with venv"
  "$prefix/bin/pip" install --quiet "moto[server]==$moto"
}

case $program in
  kube-apiserver)
    names=(kubectl kube-controller-manager kube-scheduler kube-apiserver) prefix=$cache/kubernetes-$kubernetes
    packages=("kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes") otherwise=kubernetes_release ;;
  kubelet)
    names=(kube-proxy kubelet) prefix=$cache/kubernetes-node-$kubernetes packages=("kubernetes-node=$kubernetes") otherwise=kubernetes_release ;;
  coredns)
    names=(coredns) prefix=$cache/coredns packages=(coredns) otherwise=needs_conda ;;
  psql)
    names=(psql) prefix=$cache/postgresql-18 packages=(postgresql=18) otherwise=needs_conda ;;
  promtool | prometheus)
    names=("$program") prefix=$cache/$program conda=none otherwise=prometheus_from_anywhere ;; # conda-forge's is older, and lacks promtool
  fence_ipmilan)
    names=(ipmi_sim fence_ipmilan) prefix=$cache/fence-agents conda=none otherwise=fence_agents_from_apt ;;
  helm)
    names=(helm) prefix=$cache/helm-$helm packages=("kubernetes-helm=$helm") otherwise=helm_from_source ;;
  moto_server)
    names=(moto_server) prefix=$cache/moto-$moto packages=("moto=$moto" flask flask-cors) otherwise=moto_from_pip ;;
  *) fail "cannot fetch $program" ;;
esac

from=$prefix/bin
if [[ $program == kube-apiserver && -n ${KUBERNETES_BIN:-} ]]; then
  from=$(realpath "$KUBERNETES_BIN")
elif [[ ! -f $prefix/complete ]]; then
  rm -rf "$prefix"
  if [[ $conda == none ]]; then mkdir -p "$from" && "$otherwise"; else from_conda "${packages[@]}"; fi
  touch "$prefix/complete"
fi

mkdir -p "$dir"
for name in "${names[@]}"; do
  [[ -x $from/$name ]] || fail "$from has no program $name"
  ln -sf "$from/$name" "$dir/$name"
done
