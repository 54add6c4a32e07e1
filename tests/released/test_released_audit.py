"""The release's archives have another index, and no page loads."""

from released_web import expected_of, restore

import tucuxi_scrapy


def test_an_archive_of_the_release_is_audited(tmp_path):
    found = tucuxi_scrapy.open_job(restore(tmp_path, "0.2.0") / "archived").audit()
    assert list(found.missing) == []
    assert found.pages == found.whole == len(expected_of("0.2.0")["archived pages"])
