"""Scores pages among the other pages of their job, and by the user's judgements. It needs no model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.job.features import NO_PARTS, FinalScore, PageFeatures, ScoreParts
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.relevance.job_scores.judgements import Correction, Lesson, clear_pages
from tucuxi_scrapy.relevance.job_scores.neighbours import (
    MAX_COMPARED,
    graph_within,
    heaviest,
    nearest,
    neighbour_graph,
)
from tucuxi_scrapy.relevance.job_scores.signs import JobSigns, added_by_job
from tucuxi_scrapy.relevance.job_scores.similarity import PageSpace, similarities
from tucuxi_scrapy.relevance.log_odds import Numbers, to_scores
from tucuxi_scrapy.relevance.weights import fitted_weights

LEAST_PAGES = 4  # fewer are scored alone
NAMED_NEIGHBOURS = 3
_BATCH = 2000  # pages


class JobModel:
    """It depends on the set of pages and on the judgements, and not on the order of either's arrival."""

    def __init__(self, pages: Mapping[str, PageFeatures], judgements: Sequence[Judgement] = ()) -> None:
        """`pages` are by URL. A judged page that is not among them counts as a judgement only."""
        self.urls = sorted(pages)
        self.pages = [pages[url] for url in self.urls]
        self.verdicts = {each.url: each.relevant for each in judgements}
        self._places = {url: place for place, url in enumerate(self.urls)}
        # A sample that taught would no longer describe the job.
        self._teaching = [each for each in judgements if each.origin != "sample"]

    def scores(self) -> Iterator[tuple[str, FinalScore]]:
        """Of its own pages."""
        for start in range(0, len(self.urls), _BATCH):
            some = slice(start, start + _BATCH)
            scores = self._final(self.urls[some], self.pages[some], self.neighbour_parts[some])
            yield from zip(self.urls[some], scores, strict=True)

    def score_of_new(self, url: str, page: PageFeatures) -> FinalScore:
        """Of a page that it was not made from. It may not have more than MAX_COMPARED of those.

        One that was ruled out without the model is not worth the search for its neighbours.
        """
        parts = self._parts_of_new([page]) if len(page.vector) else [NO_PARTS]
        return next(self._final([url], [page], parts))

    @cached_property
    def neighbour_parts(self) -> list[ScoreParts]:
        """Of its own pages, before judgements. Setting it to what a job has stored saves most of the time."""
        if len(self.pages) < LEAST_PAGES:
            return [NO_PARTS] * len(self.pages)
        return self._parts(self.pages, self._graph)

    @cached_property
    def correction(self) -> Correction:
        judged, untaught = [], self.log_odds.copy()
        for each in self._teaching:
            if (place := self._places.get(each.url)) is not None:
                judged.append(Lesson(self.pages[place], self.log_odds[place], each.relevant))
                untaught[place] = -np.inf
            elif each.features:
                added = self._parts_of_new([each.features])[0].by_neighbours
                judged.append(Lesson(each.features, each.features.log_odds + added, each.relevant))
        if not self.pages:
            return Correction(PageSpace([lesson.page for lesson in judged]) if judged else None, judged, [])
        return Correction(self.space, judged, clear_pages(self.pages, untaught))

    @cached_property
    def log_odds(self) -> Numbers:
        """Of its own pages, before judgements."""
        return _log_odds(self.pages, self.neighbour_parts)

    @cached_property
    def space(self) -> PageSpace:
        return PageSpace(self.pages[:: -(-len(self.pages) // MAX_COMPARED)])

    @cached_property
    def _graph(self) -> csr_array:
        return graph_within(self.space) if len(self.pages) <= MAX_COMPARED else neighbour_graph(self.pages)

    @cached_property
    def _signs(self) -> JobSigns:
        return JobSigns.of(self.pages, self._graph)

    def _parts_of_new(self, pages: list[PageFeatures]) -> list[ScoreParts]:
        if not LEAST_PAGES <= len(self.pages) <= MAX_COMPARED:
            return [NO_PARTS] * len(pages)
        return self._parts(pages, nearest(similarities(self.space.own, self.space.describe(pages)).T))

    def _parts(self, pages: Sequence[PageFeatures], neighbours: csr_array) -> list[ScoreParts]:
        signs, alone = self._signs, np.array([page.log_odds for page in pages])
        figures = signs.figures[[signs.group_of_language.get(page.language, 0) for page in pages]]
        among = fitted_weights().network.log_odds(figures, signs.of_pages(alone, neighbours))
        added = added_by_job(alone, among, len(self.pages))
        return [
            ScoreParts(amount, 0.0, tuple(self.urls[number] for number in named))
            for amount, named in zip(added.tolist(), heaviest(neighbours, NAMED_NEIGHBOURS), strict=True)
        ]

    def _final(
        self, urls: list[str], pages: list[PageFeatures], parts: list[ScoreParts]
    ) -> Iterator[FinalScore]:
        """A judged page scores 1 or 0, and nothing else lifts a page above what excluded terms leave it."""
        log_odds = _log_odds(pages, parts)
        added = self.correction.added(pages, log_odds)
        scores = np.minimum(to_scores(log_odds + added), [page.kept for page in pages])
        for url, score, own, amount in zip(urls, scores.tolist(), parts, added.tolist(), strict=True):
            yield FinalScore(
                round(float(self.verdicts.get(url, score)), 6), own._replace(by_judgements=amount)
            )


def _log_odds(pages: Sequence[PageFeatures], parts: Sequence[ScoreParts]) -> Numbers:
    return np.array([page.log_odds + own.by_neighbours for page, own in zip(pages, parts, strict=True)])
