"""Reasons for the `failures` table. Each begins with its kind, which ends at the first colon."""

from http.client import responses

from scrapy import exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError

KINDS: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "the host's name was not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.DownloadTimeoutError: "no complete reply within DOWNLOAD_TIMEOUT",
    exceptions.DownloadCancelledError: "larger than DOWNLOAD_MAXSIZE",
    exceptions.ResponseDataLossError: "the reply was cut short",
}


def describe(error: BaseException | None) -> str:
    if kind := KINDS.get(type(error or Exception())):
        return kind
    text = " ".join(str(error).split())
    if isinstance(error, exceptions.IgnoreRequest):
        return "larger than DOWNLOAD_MAXSIZE: once decompressed" if "MAXSIZE" in text else text or "ignored"
    if is_certificate_error(error):
        return "the certificate is not valid"
    kind = "connection failed" if isinstance(error, exceptions.DownloadFailedError) else type(error).__name__
    return f"{kind}: {text[:200]}"


def describe_status(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".rstrip()


def is_refusal(error: BaseException) -> bool:
    """Whether trying again soon is pointless."""
    return is_certificate_error(error) or (isinstance(error, TunnelError) and "'status': 4" in str(error))


def is_certificate_error(error: BaseException | None) -> bool:
    """Twisted wraps these in lists of failures, which only their text shows."""
    return any(mark in str(error) for mark in ("certificate verify failed", "VerificationError"))
