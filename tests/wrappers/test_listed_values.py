"""Fields with many values, whose entries say more than the value or stand in several lists."""

import json

import pytest
from shop import framed, url

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, PlacedText
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Wrapper

PARTS = ["axle", "bolt", "cog", "dowel", "eyelet", "flange", "gasket", "hinge", "hinge pin", "joist", "knob"]
KITS = ["Cart", "Gate", "Shelf", "Kite"]
LISTS = {
    "icons": (
        '<ol class="parts">{}</ol>',
        '<li><a href="/p/{0}"><img src="/{0}.png"><em>{0}</em></a><small>{1} in the box</small></li>',
    ),
    "amounts": ('<ul class="parts">{}</ul>', '<li><span>{1} mm</span> <a href="/p/{0}">{0}</a></li>'),
    "one text": ('<ul class="parts">{}</ul>', "<li>{0} ({1} of them, all steel)</li>"),
    "table": ('<table class="parts"><tr><th>Part<th>Count{}</table>', "<tr><td>{0}<td>{1} of them"),
    "links": ('<ul class="parts">{}</ul>', '<li><a href="/p">{0}</a></li>'),
    "plain": ('<ul class="parts">{}</ul>', "<li>{0}</li>"),
}


def listed(parts, form):
    outer, entry = LISTS[form]
    return outer.format("".join(entry.format(part, 7 * ord(part[0]) + len(parts)) for part in parts))


def kit(number, blocks, form):
    body = "".join(
        f"<h2>Step {n} of the {KITS[number]}</h2>{listed(parts, form)}"
        f"<p>Fit the <a href='/p'>{parts[-1]}</a> to the <em>{parts[0]}</em>.</p>"
        for n, parts in enumerate(blocks)
    )
    return framed(f"<h1>{KITS[number]}</h1>{body}")


def learned(*marks):
    examples = [
        Example(url(n), html, [{"name": KITS[n], "parts": parts}]) for n, (html, parts) in enumerate(marks)
    ]
    return Wrapper.from_json(learn(examples).to_json(), "kits.json")


def kits_learned(form, *pages):
    return learned(*((kit(n, blocks, form), flat(blocks)) for n, blocks in enumerate(pages)))


def flat(blocks):
    return [part for parts in blocks for part in parts]


def read(wrapper, html):
    extraction = wrapper.read(PageMarkup(url(9), html))
    return extraction.records[0]["parts"], extraction.doubts[0].get("parts")


@pytest.mark.parametrize("form", ["icons", "amounts", "one text", "table"])
@pytest.mark.parametrize("blocks", [[PARTS[::-1]], [PARTS[:1]], [PARTS[5:], PARTS[:1], PARTS[2:7]]])
def test_every_entry_is_read_in_page_order(form, blocks):
    wrapper = kits_learned(form, [PARTS[:5]], [PARTS[6:9]])
    assert read(wrapper, kit(3, blocks, form)) == (flat(blocks), None)


def test_entries_are_learned_from_marks_that_name_their_occurrence():
    marks = [(kit(n, [parts], "icons"), parts) for n, parts in enumerate([PARTS[:5], PARTS[5:8]])]
    wrapper = learned(*((html, [PlacedText.at(part, 1) for part in parts]) for html, parts in marks))
    assert read(wrapper, kit(3, [PARTS], "icons")) == (PARTS, None)


def test_the_addresses_in_entries_are_read():
    def links(parts):
        return [f"http://shop.test/p/{part}" for part in parts]

    wrapper = learned(*((kit(n, [p], "icons"), links(p)) for n, p in enumerate([PARTS[:5], PARTS[5:8]])))
    assert read(wrapper, kit(3, [PARTS[:7], PARTS[9:]], "icons")) == (links(PARTS[:7] + PARTS[9:]), None)


def test_the_other_words_of_entries_do_not_tell_the_kind_of_page():
    def page(parts, note):
        entries = "".join(f"<li><b>{part}</b> <i>{note}</i></li>" for part in parts)
        return framed(f'<ul class="parts">{entries}</ul>')

    wrapper = learn(
        [Example(url(n), page(p, "brass"), [{"parts": p}]) for n, p in enumerate([PARTS[:3], PARTS[3:7]])]
    )
    assert wrapper.read(PageMarkup("http://shop.test/books/kite", page(PARTS, "oak"))).records == [
        {"parts": PARTS}
    ]


def test_an_entry_without_a_value_withholds_the_list():
    html = kit(3, [PARTS[:3]], "icons").replace("</ol>", "<li><hr><div>some glue</div></li></ol>")
    value, doubt = read(kits_learned("icons", [PARTS[:5]], [PARTS[6:9]]), html)
    assert value is None
    assert 'may go on with "some glue"' in doubt


def test_a_second_list_is_doubted_where_rules_that_fit_the_marks_differ_on_it():
    value, doubt = read(
        kits_learned("plain", [PARTS[:5]], [PARTS[6:9]]), kit(3, [PARTS[:2], PARTS[4:]], "plain")
    )
    assert value is None
    assert 'may go on with "eyelet"' in doubt


def test_a_page_whose_only_field_is_withheld_gives_its_doubt():
    marks = enumerate([PARTS[:5], PARTS[6:9]])
    wrapper = learn([Example(url(n), kit(n, [parts], "plain"), [{"parts": parts}]) for n, parts in marks])
    assert "may go on" in read(wrapper, kit(3, [PARTS[:2], PARTS[4:]], "plain"))[1]


def test_an_entry_with_a_list_of_its_own_is_not_one_value():
    html = kit(3, [PARTS[:3]], "links").replace("</a></li>", "</a><ul><li><a>washer</a></ul></li>")
    assert read(kits_learned("links", [PARTS[:5]], [PARTS[6:9]]), html)[0] is None


def headed(number, **lists):
    body = "".join(f"<h2>{heading}</h2>{listed(parts, 'amounts')}" for heading, parts in lists.items())
    return framed(f"<h1>{KITS[number]}</h1>{body}")


def test_a_like_list_under_another_heading_stays_out_if_the_marks_left_it_out():
    marks = [(PARTS[:3], PARTS[3:5]), (PARTS[5:9], PARTS[:2])]
    wrapper = learned(*((headed(n, Parts=own, Spares=other), own) for n, (own, other) in enumerate(marks)))
    assert read(wrapper, headed(3, Spares=PARTS[:2], Parts=PARTS[2:])) == (PARTS[2:], None)


def test_a_like_list_under_another_heading_is_doubted_if_no_mark_had_one():
    wrapper = learned(*((headed(n, Parts=own), own) for n, own in enumerate([PARTS[:3], PARTS[5:9]])))
    assert read(wrapper, headed(3, Parts=PARTS)) == (PARTS, None)
    assert read(wrapper, headed(3, Parts=PARTS[2:], Spares=PARTS[:2]))[0] is None


def scattered(number, first, middle, last):
    return framed(f"""<h1>{KITS[number]}</h1><p>Begin with the <b class="first">{first}</b> and go on.</p>
        <div>Then comes the <i>{middle}</i> as is shown.</div>
        <h3>End with the <u id="parts">{last}</u></h3>""")


@pytest.fixture(scope="module")
def pieced():
    return learned(*((scattered(n, *parts), parts) for n, parts in enumerate([PARTS[:3], PARTS[3:6]])))


def test_values_that_separate_rules_read_come_in_page_order_and_less_surely(pieced):
    assert read(pieced, scattered(3, *PARTS[8:])) == (PARTS[8:], None)
    assert pieced.confidence()["parts"] < 0.5


def test_a_wrapper_of_an_earlier_format_keeps_the_order_of_its_rules(pieced):
    stored = json.loads(pieced.to_json())
    del stored["rules"]["fields"]["parts"]["as_one_list"]
    value, _ = read(Wrapper.from_json(json.dumps(stored), "old.json"), scattered(3, *PARTS[8:]))
    assert sorted(value) == PARTS[8:] != value


@pytest.mark.parametrize("form", LISTS)
def test_marks_in_several_lists_are_learned(form):
    wrapper = kits_learned(form, [PARTS[:4], PARTS[4:5], PARTS[5:]], [PARTS[6:9]])
    blocks = [PARTS[9:], PARTS[6:9], PARTS[:2], PARTS[1:6]]
    assert read(wrapper, kit(3, blocks, form)) == (flat(blocks), None)


def test_marks_in_lists_of_two_kinds_are_learned():
    def page(number, parts):
        lists = listed(parts[:2], "icons") + listed(parts[2:], "table")
        return framed(f"<h1>{KITS[number]}</h1>{lists}")

    wrapper = learned(*((page(n, parts), parts) for n, parts in enumerate([PARTS[:7], PARTS[5:]])))
    assert read(wrapper, page(3, PARTS)) == (PARTS, None)


def test_each_record_of_a_page_has_its_own_lists():
    def page(records):
        cards = (
            f"<article><h2>{record['name']}</h2>{listed(record['parts'][:2], 'icons')}<p>Then:</p>"
            f"{listed(record['parts'][2:], 'icons')}</article>"
            for record in records
        )
        return framed("".join(cards))

    records = [{"name": name, "parts": PARTS[n : 3 + 2 * n]} for n, name in enumerate(KITS)]
    wrapper = learn([Example(url(1), page(records[:3]), records[:3])])
    assert wrapper.read(PageMarkup(url(2), page(records[::-1]))).records == records[::-1]


def ends(parts):
    return [*parts[:2], parts[-1]]


@pytest.mark.parametrize("form", ["icons", "amounts", "table", "links", "plain"])
@pytest.mark.parametrize("pages", [1, 2])
def test_entries_between_the_first_two_and_the_last_count_too(form, pages):
    marks = [[PARTS[:4], PARTS[4:7]], [PARTS[5:]]][:pages]
    wrapper = learned(*((kit(n, blocks, form), ends(flat(blocks))) for n, blocks in enumerate(marks)))
    assert read(wrapper, kit(3, [PARTS[3:], PARTS[:3]], form)) == (PARTS[3:] + PARTS[:3], None)


def test_addresses_between_the_marked_ones_count_too():
    links = [f"http://shop.test/p/{part}" for part in PARTS]
    wrapper = learned(*((kit(n, [PARTS[n : n + 6]], "icons"), ends(links[n : n + 6])) for n in (0, 1)))
    assert read(wrapper, kit(3, [PARTS], "icons")) == (links, None)


def test_entries_between_count_in_each_record_of_a_page():
    def page(records):
        return framed(
            "".join(f"<div><h2>{r['name']}</h2>{listed(r['parts'], 'icons')}</div>" for r in records)
        )

    records = [{"name": name, "parts": PARTS[n : 5 + 2 * n]} for n, name in enumerate(KITS)]
    marks = [record | {"parts": ends(record["parts"])} for record in records[:3]]
    wrapper = learn([Example(url(1), page(records[:3]), marks)])
    assert wrapper.read(PageMarkup(url(2), page(records[::-1]))).records == records[::-1]


def test_an_unmarked_entry_is_named_where_values_are_parts_of_texts():
    with pytest.raises(InputError, match=r"parts needs every value marked.*cog"):
        learned(*((kit(n, [p], "one text"), ends(p)) for n, p in enumerate([PARTS[:6], PARTS[5:]])))


def test_entries_unlike_the_marked_ones_stay_out():
    def page(number, parts, spares):
        entries = (f"<li class={'spare' if p in spares else 'needed'}><b>{p}</b></li>" for p in parts)
        return framed(f"<h1>{KITS[number]}</h1><ul>{''.join(entries)}</ul>")

    wrapper = learned(*((page(n, p, p[2:-1]), ends(p)) for n, p in enumerate([PARTS[:4], PARTS[5:]])))
    assert read(wrapper, page(3, PARTS[:5], PARTS[:1]))[0] == PARTS[1:5]
