#!/usr/bin/env bash
# run.sh FLAG... runs the tests in this folder, with `go test`'s flags as a test binary takes them. The Makefile calls it.
#
#   CONTEXT   a kubeconfig context of a throw-away cluster to use, with IMAGE. Without it, cluster.sh starts one
#   OVERLAY   what to install, in place of deploy/standalone
#   SETUP     a program to run against the new cluster first, such as one that installs Knative
set -euo pipefail
cd "$(dirname "$0")/../.."

fail() { echo "$0: $*" >&2; exit 1; }

# Only what is missing is installed, so that Debian's containerd never replaces Docker's.
install_packages() {
  local missing=() pair
  for pair in containerd:containerd runc:runc iptables:iptables conntrack:conntrack ip:iproute2 openssl:openssl ps:procps /usr/lib/cni/ptp:containernetworking-plugins; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  dpkg --status busybox-static &>/dev/null || missing+=(busybox-static)
  ((${#missing[@]})) || return 0
  echo "==> installing ${missing[*]} with apt-get"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

clean_up() {
  trap '' INT TERM HUP
  set +e # a step that fails must not skip the rest
  [[ -z ${tests:-} ]] || kill -9 -- "-$tests" 2>/dev/null
  if [[ -z ${CONTEXT:-} ]]; then
    test/nodes/cluster.sh down "$dir"
  elif [[ -n ${tests:-} ]]; then
    kubectl delete namespace nodekeeper-test --ignore-not-found
    deploy/uninstall.sh "$OVERLAY"
  fi
  rm -rf --one-file-system "$dir"
}

if [[ -n ${CONTEXT:-} ]]; then
  [[ -n ${IMAGE:-} ]] || fail "with CONTEXT, set IMAGE to a repository that you can push to and that the cluster can pull from"
else
  ((EUID == 0)) || fail "starting real nodes needs root; or name a throw-away cluster with CONTEXT=NAME IMAGE=REPOSITORY"
  [[ $(stat -fc %T /sys/fs/cgroup) != cgroup2fs ]] || fail "starting real nodes needs cgroup v1; or name a throw-away cluster with CONTEXT=NAME IMAGE=REPOSITORY"
  command -v apt-get >/dev/null || fail "starting real nodes needs Debian or Ubuntu"
  install_packages
  make --silent --no-print-directory node-programs
fi
make --silent --no-print-directory build install-programs
# The cluster's network has no way out, so all that the images are built from must be here first.
go mod download
(cd "$TEST_RELEASED" && go mod download)
go test -c -tags nodes -o bin/nodes.test ./test/nodes

dir=$(mktemp -d --tmpdir nodes.XXXXXX)
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
export OVERLAY=${OVERLAY:-deploy/standalone} TEST_KUBECONFIG=$dir/kubeconfig
if [[ -n ${CONTEXT:-} ]]; then
  kubectl config view --minify --flatten --context "$CONTEXT" >"$TEST_KUBECONFIG"
  export KUBECONFIG=$TEST_KUBECONFIG
  installed=$(kubectl get --ignore-not-found --output name namespace/nodekeeper namespace/nodekeeper-test crd/nodedrains.nodekeeper.io)
  [[ -z $installed ]] || fail "$CONTEXT already has ${installed//$'\n'/, }, which the tests would delete"
  enter=()
else
  echo "==> starting three nodes"
  test/nodes/cluster.sh up "$dir"
  enter=(test/nodes/cluster.sh in "$dir")
  export TEST_CLUSTER_DIR=$dir IMAGE=localhost:5000/nodekeeper BASE_IMAGE=localhost:5000/empty DOCKER_CONFIG=$dir
  PLATFORMS=linux/$(go env GOHOSTARCH) && export PLATFORMS
fi
[[ -z ${SETUP:-} ]] || "${enter[@]}" "$SETUP"

# The tests have a process group of their own, so that an interrupt also ends what they have started.
setsid "${enter[@]}" bin/nodes.test -test.timeout 40m "$@" &
tests=$!
wait $tests
