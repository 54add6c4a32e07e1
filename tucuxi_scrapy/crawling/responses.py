"""Scrapy's responses, read as a browser reads them."""

from typing import Any

from scrapy.http import Headers, HtmlResponse, Response, TextResponse, XmlResponse
from scrapy.responsetypes import responsetypes

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.web.content import Content
from tucuxi_scrapy.web.encodings import encoding_of
from tucuxi_scrapy.web.formats.reading import is_mislabelled
from tucuxi_scrapy.web.mime import (
    FEED_TYPES,
    HTML,
    HTML_TYPES,
    DeclaredType,
    declared_type,
    is_text,
    media_type,
)


def type_in(headers: Headers) -> DeclaredType:
    return declared_type(*headers.getlist(b"Content-Type"))


def with_type_and_encoding(response: Response) -> Response:
    """One that a middleware made with an encoding, or that is still compressed, is left as it is."""
    if internals.has_given_encoding(response) or b"Content-Encoding" in response.headers:
        return response
    declared, charset = type_in(response.headers)
    kind, cls = media_type(declared, response.body), type(response)
    if kind in HTML_TYPES and not issubclass(cls, HtmlResponse | XmlResponse):
        cls = HtmlResponse
    elif not issubclass(cls, TextResponse):
        if not is_text(kind):
            return response
        cls = TextResponse
    if issubclass(cls, HtmlResponse) and not kind.endswith("xml"):  # Scrapy goes by the URL, too
        kind = HTML
    if cls is not type(response):
        response = _copy(response, cls)
    assert isinstance(response, TextResponse)
    internals.give_encoding(response, encoding_of(response.body, kind, charset, response.url))
    return response


def with_body(response: Response, body: bytes, headers: Headers) -> Response:
    """Its class is chosen anew."""
    cls = responsetypes.from_args(headers=headers, url=response.url, body=body)
    return _copy(response, cls, body=body, headers=headers)


def content_of(response: Response) -> Content:
    kind = media_type(type_in(response.headers).essence, response.body)
    may_be_html = kind in HTML_TYPES or (isinstance(response, HtmlResponse) and kind not in FEED_TYPES)
    is_html = may_be_html and isinstance(response, TextResponse) and not is_mislabelled(response.body)
    return Content(response.headers.to_string(), getattr(response, "encoding", None), response.body, is_html)


def _copy(response: Response, cls: type[Response], **changes: Any) -> Response:
    """`Response.replace` would run Scrapy's own detection of the encoding, over the whole body."""
    names = (name for name in cls.attributes if name != "encoding" and name in response.attributes)
    return cls(**{name: getattr(response, name) for name in names} | changes)
