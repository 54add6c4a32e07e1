"""WARC records as other tools write them."""

import gzip
from uuid import uuid4

from harness import page

A = "http://a.test"
EARLY, LATE, LATEST = "2019-03-01T10:00:00Z", "2021-06-01T12:30:00Z", "2022-01-01T00:00:00Z"


def record(kind, url, block, date=EARLY, **more):
    fields = {"Type": kind, "Target-URI": url, "Date": date, "Record-ID": f"<urn:uuid:{uuid4()}>"}
    fields |= {name.replace("_", "-"): value for name, value in more.items()}
    lines = "".join(f"WARC-{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.0\r\n{lines}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def head(status=200, *headers, kind="text/html"):
    return "\r\n".join([f"HTTP/1.1 {status} X", f"Content-Type: {kind}", *headers, "", ""]).encode()


def html(title, *links, **more):
    return page(*links, title=title, text="A bird has feathers and a nest.", **more).body.encode()


def response(url, title, date=EARLY, *links, **more):
    return record("response", url, head() + html(title, *links), date, **more)


def packed(*records):
    return b"".join(map(gzip.compress, records))


def chunked(body):
    return b"a\r\n%b\r\n%x\r\n%b\r\n0\r\nExpires: 0\r\n\r\n" % (body[:10], len(body) - 10, body[10:])
