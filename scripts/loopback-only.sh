#!/bin/sh
# Runs a command in a new network namespace, which has only loopback. It needs Linux, with util-linux and iproute2.
set -eu
# Any user but root needs a user namespace, to be allowed the network one.
[ "$(id -u)" = 0 ] || as_root=--map-root-user
exec unshare --net ${as_root-} sh -c 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"' sh "$@"
