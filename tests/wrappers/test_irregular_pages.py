"""Pages that differ from the marked ones: no value at all, other entries, more rows, an older design."""

import pytest

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair
from tucuxi_scrapy.wrappers.wrapper import Wrapper

SITE = "http://garden.test"
PLANTS = ["Aster", "Borage", "Clover", "Dahlia", "Elder", "Fennel", "Gorse", "Heather"]


def framed(body):
    menu = '<div class="top"><a class="home" href="/">The garden</a></div>'
    return f'{menu}<div class="main">{body}</div><div class="foot"><p>Open daily</p><p>Write to us</p></div>'


def learned(marks):
    return Wrapper.from_json(learn([Example(f"{SITE}{path}", *mark) for path, *mark in marks]).to_json(), "w")


def plant(name, fact=""):
    return framed(f"<h1>{name}</h1>{fact}<p>{name} is easy to grow.</p>")


@pytest.fixture(scope="module")
def beds():
    fact = '<p><b>Bed:</b> <span class="bed">{}</span></p>'.format
    return learned(
        (f"/plants/{name}", plant(name, fact(bed) if bed else ""), [{"bed": bed}])
        for name, bed in zip(PLANTS, ["North 4", "South 12", None], strict=False)
    )


@pytest.mark.parametrize("name", ["Clover", "Gorse"])
def test_a_page_may_lack_the_only_field_if_a_marked_page_did(beds, name):
    read = beds.read(PageMarkup(f"{SITE}/plants/{name}", plant(name)))
    assert (read.records, read.doubts, read.is_of_page_type) == ([{"bed": None}], [{}], True)


@pytest.mark.parametrize(
    ("path", "html"),
    [
        ("/plants/Aster", plant("Aster")),  # it was marked with a value
        ("/plants/Gorse", "<main>Welcome to our new look</main>"),
        ("/plants/Gorse", plant("Gorse", "<table><tr><th>Bed:</th><td><img alt='East 2'></td></tr></table>")),
        ("/about", plant("About us")),
    ],
)
def test_a_changed_or_other_page_is_not_taken_to_lack_it(beds, path, html):
    assert not beds.read(PageMarkup(f"{SITE}{path}", html)).is_blank


def link(name):
    return f'<a href="/{name}"><span class="plant">{name}</span></a>'


def with_companions(name, entries):
    return plant(name, f'<h2>Grows with</h2><div class="with">{", ".join(entries)}</div>')


def companions_read(entries, marked=slice(None)):
    lists = {"Aster": PLANTS[1:4], "Borage": PLANTS[4:7], "Clover": PLANTS[5:]}
    wrapper = learned(
        (
            f"/plants/{name}",
            with_companions(name, map(link, others)),
            [{"name": name, "with": others[marked]}],
        )
        for name, others in lists.items()
    )
    read = wrapper.read(PageMarkup(f"{SITE}/plants/Iris", with_companions("Iris", entries)))
    return read.records[0]["with"], read.doubts[0]


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("odd", [link("<span>Rue</span>"), '<a href="/rue">Rue</a>'])
def test_a_list_is_read_past_an_entry_with_other_markup(odd, place):
    entries, names = [link("Sage"), link("Thyme")], ["Sage", "Thyme"]
    entries.insert(place, odd)
    names.insert(place, "Rue")
    assert companions_read(entries) == (names, {})


def test_a_plain_text_in_a_list_of_links_is_doubted():
    value, doubts = companions_read([link("Sage"), "Rue", link("Thyme")])
    assert value is None
    assert 'may go on with "Rue"' in doubts["with"]


def test_entries_that_the_marks_left_out_stay_out():
    assert companions_read(map(link, ["Sage", "Rue", "Thyme"]), slice(1, None))[0] == ["Rue", "Thyme"]


def sown(sizes):
    names = iter(PLANTS)
    groups = {
        month: [
            {"month": month, "name": (name := next(names)), "days": str(ord(name[0]))} for _ in range(size)
        ]
        for month, size in zip(["March", "April", "May", "June"], sizes, strict=True)
    }
    row = '<tr><td><i class="name">{name}</i></td><td><i class="days">{days}</i></td></tr>'.format_map
    rows = "".join(
        f'<tr><td colspan="2"><span class="month"><b>{month}</b></span></td></tr>{"".join(map(row, records))}'
        for month, records in groups.items()
    )
    return framed(f"<table>{rows}</table>"), list(groups.values())


@pytest.mark.parametrize("sizes", [(1, 3, 2, 2), (1, 3, 3, 1)])
def test_the_first_two_rows_may_stand_under_different_headings(sizes):
    html, groups = sown(sizes)
    records = [record for group in groups for record in group]
    wrapper = learned([("/sowing", html, [*records[:2], records[-1]])])
    assert wrapper.read(PageMarkup(f"{SITE}/sowing", html)).records == records


def test_marks_of_each_groups_first_row_do_not_give_the_other_rows():
    html, groups = sown((2, 2, 2, 2))
    firsts = [group[0] for group in groups]
    wrapper = learned([("/sowing", html, [*firsts[:2], firsts[-1]])])
    assert wrapper.read(PageMarkup(f"{SITE}/sowing", html)).records == firsts


def test_a_repair_keeps_the_old_rules_and_counts_every_page_that_it_mends():
    old = '<div class="head"><h2>{0}</h2><p>{0} — likes {1}</p></div>'.format
    new = '<header class="hero"><h1>{0}</h1><div class="lead">likes {1}</div></header>'.format
    soils = [
        "dry sand",
        "wet clay",
        "deep loam",
        "thin chalk",
        "acid peat",
        "fine silt",
        "wet sand",
        "old turf",
    ]
    plants = list(zip(PLANTS, soils, strict=True))
    records = [{"name": name, "soil": f"likes {soil}"} for name, soil in plants]
    wrapper = learned((f"/{plants[n][0]}", framed(old(*plants[n])), [records[n]]) for n in range(3))
    repaired, changes, _ = repair(
        wrapper, [PageMarkup(f"{SITE}/{p[0]}", framed(new(*p))) for p in plants[:7]]
    )
    assert any("soil was found again on 7 of the pages" in change.text for change in changes)
    assert repaired.read(PageMarkup(f"{SITE}/Heather", framed(old(*plants[7])))).records == records[7:]
