"""An image gives its absolute address, however it is loaded."""

import json

import pytest

from tucuxi_scrapy.wrappers.draft.drafting import draft
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.views import PageView
from tucuxi_scrapy.wrappers.wrapper import Wrapper

SHOP = "http://shop.test/"
NAMES = ["Heron", "Crane", "Plover", "Avocet", "Curlew", "Dunlin"]
LAZY = [
    '<img src="data:," data-src="img/{0}.png">',
    '<img src="/wait.gif" data-original="img/{0}.png">',
    '<img src="/blurred/{0}.png" data-lazy-src="img/{0}.png">',
    '<img srcset="small/{0}.png 300w,img/{0}.png 900w">',
    '<img src="/placeholder.png" data-srcset="img/{0}.png 2x, small/{0}.png 1x">',
    '<picture><source srcset="img/{0}.png"><img></picture>',
    '<picture><source srcset="img/{0}.webp"><img src="img/{0}.png"></picture>',
]
OTHERS = [
    '<img src="small/{0}.png" srcset="small/{0}.png 1x, img/{0}.png 2x">',
    '<img src="small/{0}.png" data-zoom-image="img/{0}.png">',
    '<picture><source srcset="img/{0}.png"><img src="small/{0}.png"></picture>',
    '<img src="img/{0}.png" class=lazy data-src="large/{0}.png">',
]


def images(wrapper, html):
    return [record["image"] for record in wrapper.read(PageMarkup(SHOP, html)).records]


@pytest.mark.parametrize("base", [SHOP, ""])
@pytest.mark.parametrize("image", LAZY + OTHERS)
def test_a_marked_address_is_read_as_an_absolute_one(image, base):
    pages = {name: f"<h1>{name}</h1>{image.format(name)}" for name in NAMES}
    wrapper = learn(
        [
            Example(SHOP + name, pages[name], [{"name": name, "image": f"{base}img/{name}.png"}])
            for name in NAMES[:2]
        ]
    )
    assert images(wrapper, pages["Dunlin"]) == [f"{SHOP}img/Dunlin.png"]


@pytest.mark.parametrize("image", LAZY)
def test_a_list_whose_first_images_are_not_lazy_is_drafted(image):
    shown = ['<img src="img/{0}.png">'] * 2 + [image] * 4
    html = "".join(f"<li><h2>{name}</h2>{each.format(name)}" for name, each in zip(NAMES, shown, strict=True))
    assert images(draft([Example(SHOP, html, [])]).wrapper, html) == [
        f"{SHOP}img/{name}.png" for name in NAMES
    ]


@pytest.mark.parametrize("image", LAZY)
def test_the_image_of_a_detail_page_is_drafted(image):
    pages = [f"<img src=/logo.png><h1>{name}</h1>{image.format(name)}" for name in NAMES]
    wrapper = draft([Example(f"{SHOP}{n}", pages[n], []) for n in range(3)]).wrapper
    assert images(wrapper, pages[-1]) == [f"{SHOP}img/Dunlin.png"]


def test_a_wrapper_that_learned_srcset_as_text_reads_it_as_it_is_written():
    pages = {name: f"<h1>{name}</h1>{OTHERS[0].format(name)}" for name in NAMES}
    wrapper = learn([Example(SHOP + name, pages[name], [{"image": f"img/{name}.png"}]) for name in NAMES[:2]])
    rules = wrapper.rules.model_copy(deep=True)
    rules.fields["image"].address = False
    assert rules.extract(PageMarkup(SHOP, pages["Dunlin"]))[0]["image"].value == "img/Dunlin.png"


REAL = [
    '<img src="/{0}.svg" data-src="/large/{0}.png">',
    '<img src="/{0}.gif" srcset="/large/{0}.webp 2x">',
    '<img src="/{0}/nova-pixel-2.jpg" data-src="/large/{0}.png">',
    '<picture><source srcset="/large/{0}.webp"><img src="/{0}.jpg" class="lazyloaded"></picture>',
]


@pytest.mark.parametrize("image", REAL)
def test_a_real_image_is_no_placeholder(image):
    page = PageMarkup(SHOP, image.format("Heron"))
    assert PageView(images=True).of(page).markup == page.markup


@pytest.mark.parametrize("image", [*REAL, '<img src="/{0}.jpg" class=lazy data-src="/large/{0}.jpg">'])
def test_a_marked_src_is_read(image):
    pages = {name: f"<h1>{name}</h1>{image.format(name)}" for name in NAMES}
    src = SHOP + image.split(' src="/')[1].split('"')[0]
    wrapper = learn([Example(SHOP + n, pages[n], [{"name": n, "image": src.format(n)}]) for n in NAMES[:2]])
    assert images(wrapper, pages["Dunlin"]) == [src.format("Dunlin")]


def test_only_a_wrapper_of_the_third_format_loads_images():
    pages = {name: f'<h1>{name}</h1><img src="img/{name}.png">' for name in NAMES}
    wrapper = learn([Example(SHOP + n, pages[n], [{"name": n, "image": f"img/{n}.png"}]) for n in NAMES[:2]])
    stored = json.loads(wrapper.to_json())
    assert stored["format"] == 3
    older = Wrapper.from_json(json.dumps(stored | {"format": 2, "view": {}}), "older")
    page = PageMarkup(SHOP, '<h1>Dunlin</h1><img src="img/Dunlin.png" data-lazy-src="large/Dunlin.png">')
    assert older.read(page).records[0]["image"] == f"{SHOP}img/Dunlin.png"
    assert wrapper.read(page).records[0]["image"] == f"{SHOP}large/Dunlin.png"
