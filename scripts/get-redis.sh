#!/bin/sh
# Makes redis-server available to the tests: a copy already here, else Debian's, conda-forge's or Homebrew's.
set -eu

command -v redis-server >/dev/null && exit
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq redis-server
elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.venv/redis" --channel conda-forge redis-server
    ln -s ../redis/bin/redis-server .venv/bin/
elif command -v brew >/dev/null; then
    brew install redis
else
    echo "The tests need redis-server; install it, as in: sudo apt-get install redis-server" >&2
    exit 1
fi
