"""The authorities that are trusted: the system's and Mozilla's, unless the environment names others."""

import os
import ssl
from pathlib import Path

import certifi


def bundled_roots() -> str | None:
    """A file to load beside OpenSSL's defaults, which on macOS and Windows are usually empty."""
    named = (os.environ.get("SSL_CERT_FILE", ""), *os.environ.get("SSL_CERT_DIR", "").split(os.pathsep))
    return None if any(path and Path(path).exists() for path in named) else certifi.where()


def client_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    if roots := bundled_roots():
        context.load_verify_locations(roots)
    return context
