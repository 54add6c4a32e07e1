#!/bin/sh
# Makes a browser available to the tests: one already here, else Debian's Chromium.
set -eu

for name in chromium chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit
done
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq chromium
else
    echo "The tests need Chromium; install it, as in: sudo apt-get install chromium" >&2
    exit 1
fi
