import pytest

from tucuxi_scrapy.graph import components, links, products, scratch


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(links, "BLOCK", 16)
    monkeypatch.setattr(products, "TILE", 11)
    monkeypatch.setattr(components, "READ_AHEAD", 2)
    monkeypatch.setattr(scratch, "LINES_AT_ONCE", 2)
