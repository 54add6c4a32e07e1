#!/bin/sh
# Installs pywb for the tests, in an environment of its own: the versions that it pins conflict with ours.
set -eu

[ -x .venv/pywb/bin/wayback ] && exit
.venv/bin/python -m venv --without-pip .venv/pywb
# pywb imports pkg_resources, which later setuptools lack.
.venv/bin/pip --python .venv/pywb/bin/python install --quiet --disable-pip-version-check --no-compile \
    'pywb>=2.9,<3' 'setuptools<80'
