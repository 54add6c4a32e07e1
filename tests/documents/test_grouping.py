import random
from collections import ChainMap
from itertools import cycle

import pytest

from tucuxi_scrapy.documents.grouping import group
from tucuxi_scrapy.documents.signs import no_signs, read_signs

HOST = "http://example.org"
TOPICS = ["Herons", "Gulls", "Owls", "Wrens"]


def a(href, text="more", more=""):
    return f'<a href="{href}" {more}>{text}</a> '


def html(title, *body, lang="en"):
    return f'<html lang="{lang}"><title>{title}</title><h1>{title}</h1>{"".join(body)}'


def grouped(pages, files=()):
    """The documents of more than one page."""
    signs = [read_signs(HOST + path, body) for path, body in pages.items()]
    found = group(signs + [no_signs(HOST + path, None) for path in files], {})
    paths = [[page.url.removeprefix(HOST) for page in document] for document in found]
    assert sorted(path for document in paths for path in document) == sorted([*pages, *files])
    return sorted(document for document in paths if len(document) > 1)


def book(folder, onward="Next", back="Previous", lang="en", suffix=".html"):
    cover, *paths = [f"{folder}{name.lower()}{suffix}" for name in ["index", *TOPICS]]
    pages = {cover: html("Birds", *map(a, paths, TOPICS), lang=lang)}
    for place, path in enumerate(paths):
        before = [a(other, back) for other in paths[max(place - 1, 0) : place]]
        after = [a(other, onward) for other in paths[place + 1 : place + 2]]
        pages[path] = html(TOPICS[place], a(cover, "Birds"), *before, *after, lang=lang)
    return pages


@pytest.mark.parametrize(
    "labels", [("Next", "Prev"), ("Další", "Předchozí"), ("下一页", "上一页"), ("»", "«"), ("Mbele", "Nyuma")]
)
def test_a_book_is_in_reading_order_whatever_its_language_and_the_order_of_the_crawl(labels):
    pages = book("/birds/", *labels)
    for seed in range(5):
        shuffled = random.Random(seed).sample(list(pages.items()), len(pages))
        assert grouped(dict(shuffled)) == [list(pages)]


def test_translations_stay_apart():
    english, german = book("/b/", suffix=".en.html"), book("/b/", "Weiter", "Zurück", "de", ".de.html")
    for one, other in zip(english, german, strict=True):
        english[one] += a(other, "Deutsch")
        german[other] += a(one, "English")
    assert grouped(english | german) == [list(german), list(english)]


def test_neighbouring_books_stay_apart_though_one_leads_to_the_next():
    one, other = book("/a/"), book("/b/")
    for folder, pages in (("/a/", one), ("/b/", other)):
        pages[f"{folder}index.html"] += a("herons.html", "Next") + a("/", "Up")
    one["/a/wrens.html"] += a("/b/", "Next")
    shelf = {"/": html("Library", a("/a/"), a("/b/"))}
    assert grouped(shelf | one | other) == [list(one), list(other)]


@pytest.mark.parametrize("pattern", ["/story?page={}", "/story/{}/", "/story/page/{}", "/story-p{}"])
def test_an_article_split_over_pages_comes_together(pattern):
    paths = ["/story", pattern.format(2), pattern.format(3)]
    dated = '<meta property="article:published_time" content="2020-01-01">'
    pager = "".join(a(path, number) for number, path in enumerate(paths, 1))
    pages = {path: html("A winter of owls", dated, pager, a("/other", "Next")) for path in paths[::-1]}
    assert grouped(pages | {"/other": html("Gulls", dated, a("/story", "Previous"))}) == [paths]


@pytest.mark.parametrize(
    ("folder", "onward", "back"),
    [("/blog/", "Next post", "Previous post"), ("/2021/05/", "Další", "Předchozí")],
)
def test_posts_stay_apart(folder, onward, back):
    assert grouped(book(folder, onward, back)) == []


def test_pages_that_share_a_menu_and_a_name_stay_apart():
    paths = ["/", "/about", "/contact", "/item/1", "/item/2"]
    titles = ["Bird Shop", "About - Bird Shop", "Contact - Bird Shop", "Item 1", "Item 2"]
    menu = f"<nav class=breadcrumb>{a('/')}</nav><nav>{''.join(map(a, paths))}</nav>"
    assert grouped({path: html(title, menu) for path, title in zip(paths, titles, strict=True)}) == []


def test_contents_gather_chapters_that_are_like_them_without_next_links():
    pages = {"/b/": html("Birds", "<p>Herons wade, gulls glide.</p>", a("herons"), a("gulls"), a("shop"))}
    pages["/b/herons"] = html("1. Herons", "<p>Herons wade.</p>", a("/b/"))
    pages["/b/gulls"] = html("2. Gulls", "<p>Gulls glide.</p>", a("/b/"))
    assert grouped(pages | {"/b/shop": html("Shop", "<p>Prices.</p>", a("/b/"))}) == [list(pages)]


def test_footnotes_belong_to_their_book_and_files_do_not():
    pages = book("/b/")
    pages["/b/wrens.html"] += a("notes.html") + a("all.pdf", "Next")
    pages["/b/notes.html"] = html("Notes")
    assert grouped(pages, ["/b/all.pdf"]) == [list(pages)]


def test_any_tangle_of_links_puts_each_page_in_one_document():
    paths = [f"/{folder}{name}" for folder in ("", "a/", "b/") for name in ("", "x", "x-2", "y")]
    for seed in range(30):
        pick = random.Random(seed).choice
        labels = ["Next", "Previous", "Up", "more"]
        grouped({path: html("1. Owls", *(a(pick(paths), pick(labels)) for _ in range(4))) for path in paths})


TERMS = [f"{letter}bird" for letter in "abcdefghijkl"]


def index_of(paths, terms=TERMS):
    return html("Index", *(a(f"{path}#{term}", term) for term, path in zip(terms, cycle(paths))))


def test_an_index_is_read_last_even_if_an_entry_says_next():
    pages = book("/b/")
    index = index_of(list(pages), [*TERMS, "next"])
    pages = {path: body + a("terms.html") for path, body in pages.items()}
    assert grouped({"/b/terms.html": index} | pages) == [[*pages, "/b/terms.html"]]


def test_an_index_is_no_entry_page_whichever_pages_were_crawled():
    pages = book("/m/birds/")
    chapters = list(pages)[1:]
    pages |= {"/m/a.html": index_of(chapters), "/m/z.html": index_of(chapters, TERMS[:4])}
    for seed in range(20):
        crawled = random.Random(seed).sample(chapters, 3)
        found = grouped({path: pages[path] for path in [*crawled, "/m/a.html", "/m/z.html"]})
        assert all(path in chapters for document in found for path in document)


def test_a_menu_on_every_page_makes_no_cover():
    pages = book("/b/")
    menu = "".join(map(a, pages))
    pages["/b/index.html"] += a("herons.html", "Next")
    assert grouped({"/b/search.html": html("Search", menu)} | pages) == [[*pages, "/b/search.html"]]


def test_images_label_links_though_space_comes_before_them():
    signs = read_signs(f"{HOST}/a", a("/b", '\n <img src="arrow.png" alt="next">'))
    assert signs.next == [f"{HOST}/b"]


@pytest.mark.parametrize("labels", [("Next", "Previous"), ("Mbele", "Nyuma")])
def test_editions_in_one_folder_hold_together_whatever_language_they_declare(labels):
    editions = [book("/b/", *labels, suffix=f".{code}.html") for code in ("de", "en", "fr", "sw")]
    editions[0]["/b/gulls.de.html"] = editions[0]["/b/gulls.de.html"].replace('"en"', '"de"')
    for versions in zip(*editions, strict=True):
        for edition, path in zip(editions, versions, strict=True):
            edition[path] += "".join(map(a, versions))
    assert grouped(dict(ChainMap(*editions))) == [list(edition) for edition in editions]


def test_a_book_that_is_translated_in_part_holds_together():
    pages = book("/b/")
    pages["/b/gulls.html"] = pages["/b/gulls.html"].replace('"en"', '"de"')
    assert grouped(pages) == [list(pages)]


def test_a_missing_page_does_not_split_a_book():
    pages = book("/b/")
    del pages["/b/index.html"], pages["/b/gulls.html"]
    assert grouped(pages) == [list(pages)]


def test_books_stay_apart_under_contents_that_are_not_the_front_page():
    one, other = book("/a/"), book("/b/")
    for folder, pages in (("/a/", one), ("/b/", other)):
        pages[f"{folder}index.html"] += a("herons.html", "Next") + a("/all.html", "Contents")
    one["/a/wrens.html"] += a("/b/", "Next")
    contents = html("Contents", a("/a/", "Next"), *map(a, one | other))
    shelf = {"/": html("Library", a("/a/"), a("/b/")), "/all.html": contents}
    assert grouped(shelf | one | other) == [list(one), list(other)]


def test_the_contents_of_an_alphabetical_reference_are_no_index():
    cover, *chapters = pages = book("/b/")
    pages = {path: body + a(cover, "Contents") for path, body in pages.items()}
    pages[cover] = index_of(chapters)
    assert grouped(pages) == [[cover, *chapters]]


def test_indexes_that_link_to_one_another_start_no_run():
    pages = book("/b/")
    pages["/b/index.html"] += a("terms.html") + a("modules.html")
    pages["/b/terms.html"] = index_of(list(pages)) + a("modules.html")
    pages["/b/modules.html"] = html("Modules", a("terms.html"), a("index.html"))
    assert [document[0] for document in grouped(pages)] == ["/b/index.html"]
