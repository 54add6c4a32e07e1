"""Links that act on an account are told from those that lead to a page."""

import pytest

from tucuxi_scrapy.web.auth.actions import HAS_TOKEN, SENDS_FORM, action_links, command_in_url
from tucuxi_scrapy.web.auth.wording import DELETES, LOGS_OUT, UNSUBSCRIBES
from tucuxi_scrapy.web.html.page import parse_html

URLS = {
    LOGS_OUT: "logout.php users/sign_out ?action=logout&n=1 Special:UserLogout d%C3%A9connexion logout.html",
    DELETES: "posts/3/delete delete/3 delete.php?id=3 post?do=trash account/delete-my-account deleteItem?id=1"
    " docs/17/delete files/remove/a.pdf docs/delete.html?id=3 a.png?op=delete posts/3/delete.html x?del=4",
    UNSUBSCRIBES: "unsubscribe?list=2 news/opt-out newsletter/abbestellen cancel-subscription",
    None: "catalog-outdoor blog-out how-to-log-out design-office docs/delete.html docs/cli/delete/"
    " icons/delete.png icons/logout.svg search?q=delete 2020/05/delete.html"
    " blog/remove-duplicates-from-lists docs/delete.html?highlight=x docs/delete/intro",
}

LINKS = {
    LOGS_OUT: [
        *(
            f">{text}"
            for text in ("Log out (ann)", "Cerrar sesión", "Выйти", "Wyloguj się", "ログアウト", "로그아웃")
        ),
        'aria-label="Sign out of the club\'s pages for members"><svg></svg>',
        'aria-labelledby="tip"><b id="tip" hidden>Abmelden</b>',
        '><i class="fa fa-sign-out"></i>',
        "><svg><title>Log out</title></svg>",
    ],
    DELETES: [
        *(
            f">{text}"
            for text in ("Delete", "Remove from cart", "Diesen Beitrag löschen", "Удалить", "投稿を削除", "🗑️")
        ),
        ">Delete this post and all of its comments",
        "><span>Close</span><span>my account</span>",
        'title="Delete “A walk by the river in early spring”">×',  # noqa: RUF001
        '><img src="/i/1.png" alt="Supprimer"><!-- an icon -->',
        '><img src="/i/trash.png">',
        '><svg><use xlink:href="/all.svg#icon-trash"></use></svg>',
        'data-turbo-method="DELETE">Go',
        'hx-delete="/x">Go',
    ],
    UNSUBSCRIBES: [">Unsubscribe from the weekly letter to members", ">Se désabonner", ">Darse de baja"],
    SENDS_FORM: [
        'data-method="post">Go',
        'data-confirm="Sure?">Go',
        "onclick=\"return confirm('Sure?')\">Go",
    ],
    None: [
        *(
            f">{text}"
            for text in ("How to delete a file", "Delete a file", "Why you should log out at night")
        ),
        ">Deleted scenes",
        'data-method="get">Go',
        'title="Next"><i class="icon-arrow"></i>',
    ],
}


def refused(html):
    found = action_links(parse_html("https://a.org/start", html))
    return {url.removeprefix("https://a.org"): reason for url, reason in found.items()}


@pytest.mark.parametrize("reason", URLS)
def test_urls_that_act_are_told_from_articles(reason):
    paths = URLS[reason].split()
    assert {path: command_in_url(f"https://a.org/{path}") for path in paths} == dict.fromkeys(paths, reason)


@pytest.mark.parametrize(("reason", "link"), [(reason, link) for reason in LINKS for link in LINKS[reason]])
def test_a_link_is_known_by_any_of_its_labels(reason, link):
    assert refused(f'<a href="/x?id=3" {link}</a>').get("/x?id=3") == reason


def test_a_manual_may_name_its_page_delete():
    assert refused('<a href="/lang/del.html">DELETE</a> <a href="/docs/rm/">Remove files</a>') == {}
    assert (
        refused(
            '<a href="/imap.html#out">logout()</a> <a href="/remove-old-owl-nests">Remove old owl nests</a>'
        )
        == {}
    )


def test_tokens_are_known_by_their_name_or_by_the_pages_own():
    acting = ["/a?_wpnonce=1f", "/a?csrf_token=1f", "/a?token=1f", "/a?k=0a1b2c3d4e", "/go/0a1b2c3d4e"]
    others = ["/a?pageToken=1f", "/report.pdf?token=1f", "/a?k=ffffffffff"]
    links = "".join(f'<a href="{url}">Go</a>' for url in acting + others)
    assert refused(f'<meta name="csrf-token" content="0a1b2c3d4e">{links}') == dict.fromkeys(
        acting, HAS_TOKEN
    )


def test_a_record_is_read_although_its_delete_link_has_the_same_url():
    rows = '<a href="/birds/1">Show</a> <a href="/birds/1" data-method="delete">Destroy</a>'
    assert refused(f'{rows} <a href="/x">More</a> <a href="/x">Delete</a>') == {"/x": DELETES}


def test_a_title_in_the_url_does_not_hide_a_command():
    links = '<a href="/delete-user-account">Delete user account</a>'
    links += '<a href="/r/owls-of-the-north" aria-label="Delete Owls of the North"><i></i></a>'
    assert list(refused(links).values()) == [DELETES, DELETES]
