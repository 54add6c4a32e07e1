"""The example web's three sites about countries, made from one table. Populations are rounded."""

from html import escape
from urllib.parse import parse_qs

# Name, capital, population, region, form of government, and the year in which it joined NATO.
COUNTRIES = [
    ("Austria", "Vienna", 9_100_000, "Europe", "federal parliamentary republic", None),
    ("Belgium", "Brussels", 11_800_000, "Europe", "federal constitutional monarchy", 1949),
    ("Brazil", "Brasília", 211_000_000, "South America", "federal presidential republic", None),
    ("Canada", "Ottawa", 40_000_000, "North America", "federal constitutional monarchy", 1949),
    ("Estonia", "Tallinn", 1_400_000, "Europe", "parliamentary republic", 2004),
    ("Germany", "Berlin", 84_000_000, "Europe", "federal parliamentary republic", 1955),
    ("Iceland", "Reykjavík", 390_000, "Europe", "parliamentary republic", 1949),
    ("Japan", "Tokyo", 124_000_000, "Asia", "constitutional monarchy", None),
    ("Kenya", "Nairobi", 55_000_000, "Africa", "presidential republic", None),
    ("Peru", "Lima", 34_000_000, "South America", "presidential republic", None),
    ("Spain", "Madrid", 48_000_000, "Europe", "constitutional monarchy", 1982),
    ("United Kingdom", "London", 68_000_000, "Europe", "constitutional monarchy", 1949),
]
HOSTS = ("atlas", "alliance", "governments")


def page_of(host: str, path: str, query: str) -> str | None:
    if (host, path) == ("atlas", "/"):
        links = (f'<li><a href="{_path(name)}">{name}</a></li>' for name, *_ in COUNTRIES)
        return _page("Atlas", f"<ul>{''.join(links)}</ul>")
    if (host, path) == ("alliance", "/"):
        members = [(name.replace("United Kingdom", "UK"), year) for name, *_, year in COUNTRIES if year]
        rows = "".join(f"<tr><td>{name}</td><td>{year}</td></tr>" for name, year in members)
        return _page("Some members of NATO", f"<table><tr><th>Member</th><th>Joined</th></tr>{rows}</table>")
    asked = parse_qs(query).get("country", [""])[0]
    for name, capital, population, region, form, _ in COUNTRIES:
        if (host, path) == ("atlas", _path(name)):
            facts = {"Capital": capital, "Population": f"{population:,}", "Region": region}
            return _page(name, "".join(f"<p><b>{label}:</b> {fact}</p>" for label, fact in facts.items()))
        if (host, path, asked) == ("governments", "/search", name):
            return _page(
                "Governments", f"<dl><dt>Country</dt><dd>{name}</dd><dt>Form</dt><dd>{form}</dd></dl>"
            )
    if host == "governments" and path in ("/", "/search"):
        return _page(
            "Governments", '<form action="/search"><input name="country"><button>Search</button></form>'
        )
    return None


def _path(name: str) -> str:
    return f"/countries/{name.lower().replace(' ', '-')}.html"


def _page(title: str, body: str) -> str:
    return (
        f'<!doctype html><html lang="en"><title>{escape(title)}</title><h1>{escape(title)}</h1>{body}</html>'
    )
