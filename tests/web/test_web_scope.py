import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.scope import Scope
from tucuxi_scrapy.web.seeds import parse_seeds, read_seeds


def test_typed_seeds():
    seeds = read_seeds(" a.org, https://b.org/robots.txt\nlocalhost:8000/x a.org")
    assert seeds.urls == ["http://a.org/", "https://b.org/robots.txt", "http://localhost:8000/x"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_seed_file(tmp_path, encoding):
    path = tmp_path / "my seeds.txt"
    path.write_bytes("# list\r\n\r\n a.org  # first\r\n+http://(it ,\r\n-b.it\r\n".encode(encoding))
    seeds = read_seeds(str(path))
    assert (seeds.urls, seeds.accept, seeds.reject) == (["http://a.org/"], [("it", None)], [("b.it", None)])


@pytest.mark.parametrize(
    "source", ["nothing.txt", "data/nothing", "./a.org", "nothing", "ftp://a.org/", "mailto:me@a.org", " "]
)
def test_bad_seeds(source):
    with pytest.raises(InputError, match="seed"):
        read_seeds(source)


@pytest.mark.parametrize("line", ["My seeds", "http://[", "+", "+http://(org,,a,", "-a b"])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match=r"s\.txt, line 2"):
        parse_seeds(f"a.org\n{line}", "s.txt")


@pytest.mark.parametrize(
    ("lines", "domains", "inside", "outside"),
    [
        ("a.org", "", "a.org/x", "www.a.org/ a.org:81/ a.org.b.org/"),
        ("a.org/b/c?d=/e/", "", "a.org/b/x a.org/B/", "a.org/ a.org/bx"),
        ("a.org\n+b.org", "", "a.org/ b.org/ w.b.org:81/", "ab.org/"),
        (
            "a.org\n+http://(org , b ,www, )/World/It",
            "",
            "www.b.org/World/Italy",
            "www.b.org/ b.org/World/It",
        ),
        ("a.org\n+http://(org,b,)\n+http://(org,c,:81)/", "", "b.org/x c.org:81/", "w.b.org/ c.org/"),
        ("a.org\n-a.org/private\n-a.org/find?", "", "a.org/finder", "a.org/private/x a.org/find?q"),
        (
            "a.com\n+b.com\n-c.it",
            ".IT, рф",
            "a.it/ a.it./ b.com/ a.xn--p1ai/",
            "a.com/ a.bit/ w.c.it/ c.it./",
        ),
        ("a.org", "https://b.org/ 127.0.0.1", "w.b.org/ 127.0.0.1:81/", "a.org/"),
    ],
)
def test_scope(lines, domains, inside, outside):
    scope = Scope(parse_seeds(lines, "s.txt"), domains)
    assert [url for url in f"{inside} {outside}".split() if scope.allows(f"https://{url}")] == inside.split()


def test_whole_web_is_only_a_default():
    scope = Scope(parse_seeds("a.org\n-b.org", "s.txt"), whole_web=True)
    assert scope.allows("http://c.org/")
    assert scope.why("http://b.org/") == "rejected by the rule for b.org and its subdomains"
    assert not Scope(parse_seeds("a.org\n+b.org", "s.txt"), whole_web=True).allows("http://c.org/")


@pytest.mark.parametrize(("domains", "widened"), [("", True), ("it", False)])
def test_where_a_seed_redirects_to(domains, widened):
    scope = Scope(read_seeds("a.org"), domains)
    scope.add_seed("https://www.a.org/home")
    assert scope.allows("https://www.a.org/x") is widened


@pytest.mark.parametrize("domains", ["a.org/path", "-a.org", "a..org", "["])
def test_bad_scope(domains):
    with pytest.raises(InputError, match="not a domain"):
        Scope(read_seeds("a.org"), domains)
