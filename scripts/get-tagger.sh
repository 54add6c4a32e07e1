#!/bin/sh
# Puts spaCy's small English model into .venv: from conda-forge where micromamba is at hand, else from spaCy.
set -eu
PATH="$PWD/.venv/bin:$PATH"

pip show --quiet en_core_web_sm 2>/dev/null && exit
command -v micromamba >/dev/null || exec python -m spacy download en_core_web_sm

# A model fits one minor version of spaCy. Asked for by address, it comes without a second spaCy.
version=$(python -c 'from importlib.metadata import version; print(*version("spacy").split(".")[:2], sep=".")')
package=$(micromamba search --json --channel conda-forge "spacy-model-en_core_web_sm=$version" |
    python -c 'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])')
download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
micromamba create --yes --quiet --prefix "$download/model" "$package"
cp -R "$download"/model/en_core_web_sm* "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
