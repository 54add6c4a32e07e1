#!/bin/sh
# Makes strace available to the test that watches each command's sockets. Other systems than Linux skip that test.
set -eu

[ "$(uname)" != Linux ] || command -v strace >/dev/null && exit
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq strace
else
    echo "The tests need strace; install it, as in: sudo apt-get install strace" >&2
    exit 1
fi
