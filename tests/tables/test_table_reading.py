import csv
import io
import random

import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.reading import SEPARATORS, sheet_by_headings, sheet_by_shape, sheet_without_header

HEADER = ["name", "url", "note"]
FINDERS = [sheet_by_shape, lambda text: sheet_by_headings(text, lambda cells: "url" in cells)]


@pytest.mark.parametrize("find", FINDERS)
@pytest.mark.parametrize("separator", SEPARATORS)
def test_titles_gaps_and_repeated_headers_change_no_row(find, separator):
    chance = random.Random(1)
    for _ in range(50):
        rows = [[f"n{n}", f"u{n}", chance.choice(["", "a, b", 'a "b"', "a;b", "a\nb"])] for n in range(5)]
        saved = [*chance.sample([["Birds"], ["Birds", "", ""], [], ["# note"]], 2), HEADER]
        for row in rows:
            saved += [row, chance.choice([[], ["", "", ""], HEADER, ["```"]])]
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(saved)
        sheet = find(text.getvalue())
        assert (sheet.header, [cells for _, cells in sheet.rows()]) == (HEADER, rows)


@pytest.mark.parametrize("find", FINDERS)
@pytest.mark.parametrize(
    ("row", "problem"),
    [("a,b,c,d", "it has more cells"), ('a,"b' + "\nc" * 70_000, "it cannot be read")],
    ids=["wide", "unclosed"],
)
def test_a_bad_row_is_named_by_its_first_line(find, row, problem):
    with pytest.raises(InputError, match=f"birds.csv, line 4: {problem}"):
        list(find(f'name,url,note\na,b,"two\nlines"\n{row}').rows("birds.csv"))


def test_without_a_header_a_comma_is_rather_within_a_cell():
    assert list(sheet_without_header("a|b,c\n\nd|e,f").rows()) == [(1, ["a", "b,c"]), (3, ["d", "e,f"])]
