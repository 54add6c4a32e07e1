#!/bin/sh
# Makes WordNet available to .venv: a copy already here, else NLTK's, else Debian's.
set -eu

.venv/bin/python -m tucuxi_scrapy.lexicon && exit
command -v apt-get >/dev/null || exit 1

echo "Trying Debian's wordnet-base instead."
if [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    apt-get install -qq wordnet-base
else
    download=$(mktemp -d)
    trap 'rm -rf "$download"' EXIT
    (cd "$download" && apt-get download -qq wordnet-base && dpkg -x wordnet-base_*.deb .)
    mkdir -p .venv/nltk_data/corpora # NLTK looks here.
    cp -R "$download/usr/share/wordnet" .venv/nltk_data/corpora/
fi
.venv/bin/python -m tucuxi_scrapy.lexicon
