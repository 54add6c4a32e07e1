import pytest
from generated_shops import Design, Shop, crawl

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn


def wrapper_of(shop):
    pages = shop.pages(shop.design)
    return learn([Example(url, pages[url], [shop.truth(url)]) for url in list(shop.goods)[:3]])


def share_read(shop, extractions):
    """Fails on a wrong value, and on a record of a page that has none."""
    right = 0
    for url, extraction in extractions.items():
        for record in extraction.records:
            assert url in shop.goods, record
            assert all(value in (None, shop.truth(url)[field]) for field, value in record.items()), (
                url,
                record,
            )
            right += sum(map(bool, record.values()))
    return right / sum(bool(value) for url in shop.goods for value in shop.truth(url).values())


@pytest.mark.parametrize("seed", range(12))
def test_an_unchanged_shop_is_read_and_not_repaired(seed):
    shop = Shop(seed)
    wrapper, pages = wrapper_of(shop), shop.pages(shop.design)
    extractions, repaired = crawl(wrapper, pages)
    assert share_read(shop, extractions) > 0.85
    assert not repaired.changes
    extractions, repaired = crawl(
        wrapper, {url: html for url, html in pages.items() if url not in shop.goods}
    )
    assert share_read(shop, extractions) == 0
    assert not repaired.changes


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("is_partial", [False, True])
def test_a_redesign_gives_the_right_values_or_says_so(seed, is_partial):
    shop = Shop(seed)
    wrapper, pages = wrapper_of(shop), shop.pages(Design.draw(shop.rng))
    if is_partial:
        pages |= list(shop.pages(shop.design).items())[::2]
    extractions, repaired = crawl(wrapper, pages)
    has_doubts = any(any(extraction.doubts) for extraction in extractions.values())
    assert share_read(shop, extractions) > 0.8 or repaired.asks or has_doubts
