#!/usr/bin/env bash
# images.sh DIR gives the registry of cluster.sh stand-ins for the images postgres and kubectl, made from the programs on the PATH.
set -euo pipefail
cd "${1:?the folder of the cluster}"
prefix=$(dirname "$(dirname "$(realpath "$(command -v psql)")")")

# conda's programs find their files only at the path where they were installed. They also need this machine's C library.
mkdir -p postgres/etc && echo 'postgres:x:999:999::/tmp:/bin/sh' >postgres/etc/passwd
libraries=$(ldd "$prefix"/bin/{postgres,psql} "$(command -v kubectl)" | grep -o '/[^ ]* (' | cut -d' ' -f1 | grep -v "^$prefix" | sort -u)
# shellcheck disable=SC2086 # there is one word for each library
cp --parents --dereference $libraries postgres/
tar -cf postgres.tar -C postgres . -C / "${prefix#/}"/{bin,lib,share}
crane mutate localhost:5000/busybox --append postgres.tar -e "PATH=$prefix/bin:/bin" -t localhost:5000/library/postgres:18

tar -chf kubectl.tar -C "$(dirname "$(command -v kubectl)")" kubectl
crane mutate localhost:5000/library/postgres:18 --append kubectl.tar --entrypoint /kubectl -t localhost:5000/kubectl:v1.34.3
