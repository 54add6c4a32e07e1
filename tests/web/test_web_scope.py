import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.seeds.files import parse_seeds, read_seeds
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.moves import Reach, reach_of_redirects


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
        ("a.org\n+http://b.org/docs/page.html", "", "b.org/docs/x", "b.org/docs b.org/x w.b.org/docs/"),
        ("a.org\n+https://b.org\n+http://c.org/", "", "w.b.org/ c.org/x", "w.c.org/"),
        ("a.com\n+http://(org,exam", "", "exam.org/ w.example.org/", "exa.org/ exam.b.org/ example.net/"),
        ("a.com\n+HTTPS://(IT\n-http://(it,sp", "", "a.it/ a.itv/", "a.i/ w.spam.it/"),
        (
            "a.org\n-http://(org,a,)/private\n-http://(org,a,)/find?",
            "",
            "a.org/finder",
            "a.org/private/x a.org/find?q",
        ),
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
    scope = Scope(parse_seeds(lines), domains)
    assert [url for url in f"{inside} {outside}".split() if scope.allows(f"https://{url}")] == inside.split()


def test_whole_web_is_only_a_default():
    scope = Scope(parse_seeds("a.org\n-b.org"), whole_web=True)
    assert scope.allows("http://c.org/")
    assert scope.why("http://b.org/") == "rejected by the rule for b.org and its subdomains"
    assert not Scope(parse_seeds("a.org\n+b.org"), whole_web=True).allows("http://c.org/")


@pytest.mark.parametrize(("domains", "widened"), [("", True), ("it", False)])
def test_a_named_scope_is_not_widened(domains, widened):
    scope = Scope(read_seeds("a.org"), domains)
    scope.widen([Reach("https://www.a.org/")])
    assert scope.allows("https://www.a.org/x") is widened


@pytest.mark.parametrize(
    ("chain", "inside", "outside"),
    [
        *(
            (f"old.test/ www.new.test{home}", "www.new.test/a/b", "new.test/")
            for home in ("/", "/en/", "/en-GB", "/index.html", "/home.php", "/it/home", "/?utm_source=x")
        ),
        ("old.test/en/ old.test/", "old.test/a", ""),
        ("old.test/ www.old.test/news/today", "www.old.test/a", ""),
        ("old.test/ portal.old.test/web/guest", "portal.old.test/a", ""),
        ("old.com/ old.org/web/guest", "old.org/a", ""),
        ("old.test/ new.test/ www.new.test/web/guest", "www.new.test/a", ""),
        ("old.test/a/b.html new.test/a/b.html", "new.test/a/c", "new.test/c"),
        ("old.test/about.html new.test/about.html", "new.test/c", ""),
        ("old.test/docs/ old.test/manual/intro.html", "old.test/manual/b", "old.test/b"),
        ("club.test/ host.test/~club/about.html", "host.test/~club/b", "host.test/~other/"),
        ("club.test/ host.test/club/index.html", "host.test/club/b", "host.test/other/"),
        ("club.test/ s.test/club", "s.test/club s.test/club/a s.test/club?tab=1", "s.test/ s.test/club2"),
        ("club.test/ s.test/club/", "s.test/club/a", "s.test/a"),
        ("club.test/ s.test/en/club", "s.test/en/club/a", "s.test/en/other"),
        ("club.test/ s.test/groups/club.html", "", "s.test/groups/other.html"),
        ("club.test/ s.test/profile.php?id=1", "", "s.test/profile.php?id=2 s.test/profile.php s.test/a"),
        ("club.test/ s.test/?user=club", "", "s.test/?user=other s.test/a"),
        ("club.test/ s.test/club www.s.test/login?next=club", "", "www.s.test/other"),
        ("club.test/ s.test/club s.test/", "", "s.test/other"),
        ("club.test/ s.test/club/ s.test/", "", "s.test/other"),
        ("club.test/ s.test/club s.test/club/about", "s.test/club/photos", "s.test/other"),
        ("club.s.test/ s.test/club", "s.test/club/a", "s.test/other"),
        ("s.test/users/club/ s.test/users/club", "", "s.test/users/other"),
        ("s.test/club/ s.test/login", "", "s.test/other"),
        ("s.test/club/ s.test/", "", "s.test/other"),
    ],
)
def test_what_a_seeds_redirects_bring_into_the_scope(chain, inside, outside):
    urls = [f"http://{url}" for url in chain.split()]
    scope = Scope(read_seeds(urls[0]))
    for hops in range(2, len(urls) + 1):
        scope.widen([Reach.parse(str(reach_of_redirects(urls[:hops])))])
    assert scope.allows(urls[-1])
    assert [url for url in f"{inside} {outside}".split() if scope.allows(f"https://{url}")] == inside.split()


@pytest.mark.parametrize("domains", ["a.org/path", "-a.org", "a..org", "["])
def test_bad_scope(domains):
    with pytest.raises(InputError, match="not a domain"):
        Scope(read_seeds("a.org"), domains)
