#!/usr/bin/env bash
# fence-image.sh DIR gives the registry of cluster.sh the image fence-agents: busybox with the distribution's fence_ipmilan and all that it runs.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$(command -v fence_ipmilan)")")")/root layer=${1:?the folder of the cluster}/fence-agents
libraries=$(cd "$root" && echo usr/lib/*-linux-gnu) python=$(basename "$(realpath /usr/bin/python3)")

mkdir -p "$layer/$libraries"
(cd "$root" && cp -aL --parents usr/sbin/fence_ipmilan usr/share/fence/fencing.py usr/bin/ipmitool usr/lib/python3/dist-packages "$layer")
cp -L /usr/bin/python3 "$layer/usr/bin/"
tar -C / -c --exclude={test,'config-3*',sitecustomize.py} "usr/lib/$python" | tar -C "$layer" -x
find "$layer/usr/bin" "$layer/usr/lib" -type f \( -name '*.so' -o -path '*/bin/*' \) -exec env "LD_LIBRARY_PATH=$root/$libraries" ldd {} + >"$layer.ldd"
awk '$2 == "=>" && $3 ~ /^\// { print $3 }' "$layer.ldd" | sort -u | xargs cp -L -t "$layer/$libraries"
cp -L --parents "$(awk '$1 ~ /\/ld-linux/ { print $1; exit }' "$layer.ldd")" "$layer"
tar -cf "$layer.tar" -C "$layer" .
crane mutate localhost:5000/busybox --append "$layer.tar" -t localhost:5000/fence-agents
