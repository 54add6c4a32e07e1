"""Reasons for the `failures` table. Each begins with its kind, which ends at the first colon."""

from http.client import responses

from OpenSSL import SSL
from scrapy import exceptions
from service_identity import CertificateError, VerificationError

from tucuxi_scrapy.crawling import internals

TOO_LARGE = "larger than DOWNLOAD_MAXSIZE"

KINDS: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "the host's name was not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.DownloadTimeoutError: "no complete reply within DOWNLOAD_TIMEOUT",
    exceptions.DownloadCancelledError: TOO_LARGE,
    exceptions.ResponseDataLossError: "the reply was cut short",
}


def describe(error: BaseException | None) -> str:
    if kind := KINDS.get(type(error or Exception())):
        return kind
    if internals.is_too_large_decompressed(error):
        return f"{TOO_LARGE}: once decompressed"
    if problem := _tls_problem(error):
        return f"TLS failed: {problem}"
    if isinstance(error, exceptions.DownloadFailedError):
        *_, cause = internals.causes(error)
        return f"connection failed: {' '.join(str(cause).split())[:200]}"
    text = " ".join(str(error).split())
    if isinstance(error, exceptions.IgnoreRequest):
        return text or "ignored"
    return f"{type(error).__name__}: {text[:200]}"


def describe_status(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".rstrip()


def is_bug(error: BaseException | None) -> bool:
    """Whether a component's code failed, and not a download."""
    library = type(error).__module__.partition(".")[0]
    return not isinstance(error, OSError) and library not in ("scrapy", "twisted", "OpenSSL", "tucuxi_scrapy")


def is_refusal(error: BaseException) -> bool:
    """Whether trying again soon is pointless."""
    return bool(_tls_problem(error)) or internals.is_refused_by_proxy(error)


def _tls_problem(error: BaseException | None) -> str | None:
    for cause in internals.causes(error):
        if isinstance(cause, VerificationError | CertificateError):
            return "the certificate is for another name"
        if type(cause) is SSL.Error:  # its subclasses are about the connection
            return ", ".join(reason for _library, _function, reason in cause.args[0]) or "no reason given"
    return None
