#!/bin/sh
# Unpacks the viewer ReplayWeb.page for the tests. It is a static site, so nothing that it depends on is installed.
set -eu

VERSION=2.5.3
folder=.venv/replaywebpage

grep -qs "\"version\": \"$VERSION\"" $folder/package.json && exit
if ! command -v npm >/dev/null; then
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends npm
    else
        echo "The tests need npm to get ReplayWeb.page; install it, as in: sudo apt-get install npm" >&2
        exit 1
    fi
fi
download=$(mktemp -d)
trap 'rm -r "$download"' EXIT
(cd "$download" && npm pack --loglevel error "replaywebpage@$VERSION" >/dev/null)
mkdir -p $folder
tar -xzf "$download"/*.tgz -C $folder --strip-components 1
