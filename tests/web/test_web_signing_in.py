"""Files of cookies and headers, and the signs of signing in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.auth.cookies import BrowserCookie, SiteJars, read_cookies
from tucuxi_scrapy.web.auth.credentials import read_headers
from tucuxi_scrapy.web.auth.signs import sign_in_signs
from tucuxi_scrapy.web.html.page import parse_html

NETSCAPE = """# Netscape HTTP Cookie File
#HttpOnly_a.org\tFALSE\t/\tFALSE\t0\thost\t1
.a.org\tTRUE\t/in\tTRUE\t99999999999\twide\t2
a.org\tFALSE\t/\tFALSE\t1000\told one\t3
localhost\tFALSE\t/\tFALSE\t\tempty\t
"""


def as_json(expires):
    return [
        {"domain": "a.org", "name": "host", "value": "1", expires: -1},
        {"domain": ".a.org", "name": "wide", "value": "2", "path": "/in", "secure": True, expires: 1e11},
        {"domain": "a.org", "name": "old", "value": "3", expires: 1000.5},
        {"domain": "localhost", "name": "empty", "value": ""},
    ]


@pytest.mark.parametrize(
    "text", [NETSCAPE, json.dumps(as_json("expirationDate")), json.dumps({"cookies": as_json("expires")})]
)
def test_a_cookie_keeps_to_its_domain_path_scheme_and_date(tmp_path, text):
    (file := tmp_path / "cookies").write_text(text)
    sent = {
        "https://a.org/in/x": "wide=2; host=1",
        "http://a.org/in/x": "host=1",
        "https://a.org/inside": "host=1",
        "https://www.a.org/in": "wide=2",
        "https://nota.org/in": "",
        "http://localhost:8000/": "empty=",
    }
    jars = SiteJars(read_cookies(file))
    assert {url: jars.header_for(url) for url in sent} == sent


hosts = st.lists(st.sampled_from(["a", "aa", "b"]), min_size=1, max_size=3).map(
    lambda n: ".".join(n) + ".org"
)


@given(hosts, hosts, st.booleans())
def test_a_cookie_goes_to_no_other_host(domain, host, is_wide):
    jars = SiteJars([BrowserCookie(name="n", value="v", domain="." * is_wide + domain)])
    is_its_own = host == domain or (is_wide and host.endswith(f".{domain}"))
    assert bool(jars.header_for(f"http://{host}/")) == is_its_own


@pytest.mark.parametrize("read", [read_cookies, read_headers])
@pytest.mark.parametrize(
    "text", ["", "Cookie: a=SECRET", '[{"value": "SECRET"}]', '{"SECRET', "[a.org]\nSECRET"]
)
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, read, text):
    (file := tmp_path / "file").write_text(text)
    with pytest.raises(InputError) as refusal:
        read(file)
    assert "SECRET" not in str(refusal.value).replace(str(file), "")


@pytest.mark.parametrize(
    "text",
    [
        "a.org\tFALSE\t/\tFALSE\t0\tgood\t1\nb.org\tFALSE\t/\tFALSE\tnever\todd\tSECRET\n",
        '[{"domain": "a.org", "name": "good", "value": "1"}, {"name": "odd", "value": "SECRET"}]',
    ],
)
def test_one_odd_cookie_is_left_out_with_a_warning(tmp_path, caplog, text):
    (file := tmp_path / "cookies").write_text(text)
    assert [cookie.name for cookie in read_cookies(file)] == ["good"]
    assert f"2 of {file} is not a cookie" in caplog.text
    assert "SECRET" not in caplog.text


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", "\t"])
def test_any_space_in_a_headers_file_is_a_space(tmp_path, space):
    (file := tmp_path / "headers").write_text(f"[a.org]\nAuthorization:{space}Bearer{space}abc\n", "utf-8")
    assert read_headers(file).headers_for("https://a.org/") == {"Authorization": "Bearer abc"}


def test_headers_go_unencrypted_only_to_private_addresses(tmp_path):
    (file := tmp_path / "headers").write_text("[a.org]\nX-Key: 1\n\n[127.0.0.1:81]\nX-Key: 2\n")
    urls = "https://a.org/", "http://a.org/", "https://b.a.org/", "http://127.0.0.1:81/", "http://127.0.0.1/"
    assert [read_headers(file).headers_for(url).get("X-Key") for url in urls] == ["1", None, None, "2", None]


@pytest.mark.parametrize(
    ("beside", "asks"),
    [
        ("", True),
        ("<h1>Sign in or register</h1><input type=password>", True),
        ("<input type=password>", False),
        ("<a href=/logout>Leave</a>", False),
        (f"<p>{'An article with a box for members. ' * 30}</p>", False),
    ],
)
def test_a_password_field_alone_makes_no_sign_in_page(beside, asks):
    page = parse_html("https://a.org/", f"<form><input type=PASSWORD></form>{beside}")
    assert sign_in_signs(page).asks_to_sign_in == asks
