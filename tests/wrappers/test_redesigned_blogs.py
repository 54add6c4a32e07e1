"""A generated blog moves to another generator, with the kinds of change that real ones have."""

from datetime import date, timedelta

import pytest

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.forms import keys_of
from tucuxi_scrapy.wrappers.repair.repairing import repair

SITE = "http://blog.test"
BIRDS = ["Heron", "Swift", "Plover", "Curlew", "Dipper", "Gannet"]
PLACES = ["marsh", "old harbour", "cliffs", "north weir", "dunes"]


def post(number):
    title = f"{BIRDS[number % 6]} at the {PLACES[number % 5]}"
    day, slug = date(2019, 1, 3) + timedelta(17 * number), title.lower().replace(" ", "-")
    return {
        "title": title,
        "old_link": f"{SITE}/{day:%Y/%m/%d}/{slug}.html",
        "link": f"{SITE}/posts/{day}-{slug}/",
        "old_date": f"{day:%a %d %b %Y}",
        "date": f"{day:%B} {day.day}, {day.year}",
        "stamp": f"{day}T09:00:00Z",
        "edited": f"{day + timedelta(400):%B %d, %Y}",
        "minutes": f"{2 if number % 5 else 7} min",
        "image": f"{SITE}/img/{slug}.jpg",
        "tags": [BIRDS[number % 6].lower(), PLACES[number % 5].split()[-1]],
    }


POSTS = [post(number) for number in range(30)]
CLOUD = "".join(f"<a href='/tags/{bird}/'>{bird.lower()}</a>" for bird in BIRDS)


def old_html(body):
    return f"<div class=masthead><a href=/>Field notes</a></div><div class=wrapper>{body}</div>"


def new_page(path, body):
    frame = f"<nav id=menu><a href=/>Home</a> <a href=/about/>About</a></nav><main>{body}</main>"
    return PageMarkup(SITE + path, f"{frame}<aside><div class=cloud>{CLOUD}</div></aside>")


def old_entry(post):
    tags = "".join(f"<b>{tag}</b>" for tag in post["tags"])
    return (
        "<li class=item><h3><a href='{old_link}'>{title}</a></h3><img src='{image}'>"
        "<time datetime='{stamp}'>{old_date}</time><p class=topics>{0}</p></li>"
    ).format(tags, **post)


def list_wrapper(**fields):
    """Each field is given with the key of its old value."""
    examples = []
    for number in range(2):
        posts = POSTS[6 * number : 6 * number + 6]
        marks = [{name: each[key] for name, key in fields.items()} for each in (*posts[:2], posts[-1])]
        html = old_html(f"<ul>{''.join(map(old_entry, posts))}</ul>")
        examples.append(Example(f"{SITE}/page/{number + 1}/", html, marks))
    return learn(examples)


def list_pages(entry, first=None, folder="page"):
    def body(posts):
        rows = "".join(
            (entry(each) if callable(entry) else entry).format(**each) for each in posts[bool(first) :]
        )
        return f"<h1>Posts</h1>{(first or '').format(**posts[0])}<section>{rows}</section>"

    return [new_page(f"/{folder}/{n + 1}/", body(POSTS[6 * n : 6 * n + 6])) for n in range(5)]


def repaired_records(wrapper, pages):
    repaired = repair(wrapper, pages).wrapper
    return [record for page in pages for record in repaired.read(page).records]


def values(*names):
    return [{name: each[name] for name in names} for each in POSTS]


ENTRY = "<article class=entry><h2><a href='{link}'>{title}</a></h2><span>{date}</span>%s</article>"


@pytest.fixture(scope="module")
def wrapper():
    return list_wrapper(title="title", link="old_link", date="old_date")


@pytest.mark.parametrize(
    "entry",
    [
        ENTRY % "",
        ENTRY % "<p>Read more</p>",
        "<article><h2>{title}</h2><footer>{date} · {minutes} · Ann</footer><a href='{link}'></a></article>",
        "<article><h2><a href='{link}'>{title}</a></h2><p>Posted on {date} by Ann</p></article>",
    ],
    ids=["plain", "a text ends each row", "one text has several values", "in a sentence"],
)
@pytest.mark.parametrize("folder", ["page", "posts"], ids=["same address", "moved"])
def test_dates_and_addresses_are_found_in_another_form(wrapper, entry, folder):
    assert repaired_records(wrapper, list_pages(entry, folder=folder)) == values("title", "link", "date")


def test_a_featured_row_is_a_record(wrapper):
    first = "<div class=hero><header><h1><a href='{link}'>{title}</a></h1></header><p><i>{date}</i></p></div>"
    assert repaired_records(wrapper, list_pages(ENTRY % "", first)) == values("title", "link", "date")


def test_an_introduction_is_no_featured_row(wrapper):
    intro = "<div class=hero><h1><a href='/about/me/'>Notes from the coast</a></h1><p>Welcome here</p></div>"
    records = repaired_records(wrapper, list_pages(ENTRY % "", intro))
    assert records == [row for number, row in enumerate(values("title", "link", "date")) if number % 6]


def test_an_image_that_the_first_row_lacks_stays_with_its_own_row():
    def entry(each):
        image = "<img src='{image}'>" * (POSTS.index(each) % 2)
        return f"<article><figure>{image}</figure><h2>{{title}}</h2><span>{{date}}</span></article>"

    records = repaired_records(list_wrapper(title="title", image="image", date="old_date"), list_pages(entry))
    assert [row["image"] for row in records] == [p["image"] if n % 2 else None for n, p in enumerate(POSTS)]


def test_tags_that_left_the_rows_are_withheld_and_not_read_from_the_cloud():
    pages = list_pages(ENTRY % "")
    repaired = repair(list_wrapper(title="title", date="old_date", tags="tags"), pages)
    read = repaired.wrapper.read(pages[3])
    assert read.records == [row | {"tags": None} for row in values("title", "date")[18:24]]
    assert all(doubts.keys() == {"tags"} for doubts in read.doubts)
    assert repair(repaired.wrapper, pages).wrapper == repaired.wrapper


def test_the_lists_are_found_among_posts_that_link_to_their_neighbours(wrapper):
    beside = "<div class=next><a href='{link}'>{title}</a><time>{date}</time></div>"
    posts = [
        new_page(
            f"/posts/{n}/",
            f"<div class=post><h1>{POSTS[n]['title']}</h1><p>Text</p></div><footer>{links}</footer>",
        )
        for n in range(14, 28)
        for links in [beside.format(**POSTS[n - 1]) + beside.format(**POSTS[n + 1])]
    ]
    lists = list_pages(ENTRY % "", folder="blog")[1:]
    repaired = repair(wrapper, posts + lists).wrapper
    assert [row for page in lists for row in repaired.read(page).records] == values("title", "link", "date")[
        6:
    ]


@pytest.mark.parametrize(
    ("marked", "markup", "found"),
    [
        ("stamp", "<span title='{stamp}'>Last week</span>", "stamp"),
        ("stamp", "<time datetime='{stamp}'>{date}</time>", "stamp"),
        ("stamp", "<span>{date}</span>", "date"),
        ("old_date", "<time datetime='{stamp}'>{date}</time>", "date"),
        ("old_date", "<time datetime='{stamp}'>Last week</time>", "stamp"),
        ("old_date", "<time>{edited}</time></div><div class=first><em>{date}</em>", "date"),
    ],
    ids=["other attribute", "same attribute", "out of one", "same text", "into one", "beside another date"],
)
def test_a_date_is_followed_into_and_out_of_attributes(marked, markup, found):
    old = "<h2>{title}</h2><p class=meta><time datetime='{stamp}'>{old_date}</time></p><p>Text</p>"
    marks = [
        Example(
            each["old_link"], old_html(old.format(**each)), [{"title": each["title"], "day": each[marked]}]
        )
        for each in POSTS[:3]
    ]
    new = f"<article><h1>{{title}}</h1><div class=byline>{markup}</div><p>Text</p></article>"
    pages = [new_page(each["old_link"].removeprefix(SITE), new.format(**each)) for each in POSTS[:10]]
    assert [row["day"] for row in repaired_records(learn(marks), pages)] == [p[found] for p in POSTS[:10]]


@pytest.mark.parametrize(
    ("old", "new", "other"),
    [
        ("Sat Jan 2, 2021", "2021-01-02T10:00:00+01:00", "2021-02-01"),
        ("02.01.2021", "2 de enero de 2021", "2 de enero de 2020"),
        ("8-Minute Read", "8 mins", "8 words"),
        (
            f"{SITE}/a/grey-heron-in-flight.jpg",
            f"{SITE}/grey-heron-in-flight_hu5f.webp",
            f"{SITE}/grey-heron.jpg",
        ),
    ],
)
def test_two_spellings_of_a_value_share_a_key(old, new, other):
    assert keys_of(old) & keys_of(new)
    assert not keys_of(old) & keys_of(other)
