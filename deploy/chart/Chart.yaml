apiVersion: v2
name: nodekeeper
description: Fails pods over, drains, heals and replaces Kubernetes nodes, safely.
type: application
kubeVersion: ">=1.31.0-0"
# `make release` sets both.
version: 0.0.0
appVersion: ""
