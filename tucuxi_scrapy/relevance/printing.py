"""Prints why a page scores as it does."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tucuxi_scrapy.lexicon.wordnet import how_to_get
from tucuxi_scrapy.relevance.explanation import Chain, Contributions, Explanation, Neighbour, Term
from tucuxi_scrapy.utils.terminal import printable, score_text, share_text

_MAX_TERMS = 50
_MAX_EVIDENCE = 4
_MAX_CHAINS = 10
_MAX_CHAIN_WORDS = 12
_ROUNDING = 0.001


def print_explanation(
    explanation: Explanation, page: str, threshold: float, is_listing: bool, console: Console
) -> None:
    """`page` is the title or address to print above it."""
    score = explanation.score if explanation.job_score is None else explanation.job_score
    verdict = "relevant" if score >= threshold else "not relevant"
    verdict = "a listing, which is not relevant whatever its score" if is_listing else verdict
    console.print(_plain(page, "bold"))
    shown = score_text(score, threshold, 3)
    console.print(_plain(f"Score {shown}: {verdict} (the threshold is {threshold:.15g})"))
    if abs(score - explanation.score) > _ROUNDING:
        console.print(
            "It is from a judgement, a pipeline or an earlier release. "
            f"The reasons below come to {score_text(explanation.score, threshold, 3)}."
        )
    if explanation.kept < 1:
        console.print(f"Excluded terms took {share_text(1 - explanation.kept)} off the score.")
    console.print(_plain(_language(explanation)), end="\n\n")
    if added := explanation.contributions:
        console.print(_contributions(added, explanation.cohesion))
        if explanation.neighbours:
            console.print(_neighbours(explanation.neighbours, threshold))
        heading = "Scored by a section further down" if added.is_section else "Nearest passage"
        console.print(_plain(f"{heading}: ", "bold") + _plain(added.passage), end="\n\n")
    console.print(_senses(explanation.terms))
    if touched := [term for term in explanation.terms if term.evidence]:
        console.print(_concepts(touched))
    if explanation.chains:
        console.print(_chains(explanation.chains))
    elif explanation.by_meaning:
        console.print("The page has no nouns that WordNet knows.")


def _language(explanation: Explanation) -> str:
    if explanation.by_meaning:
        return f"Language: {explanation.language}, matched by meaning"
    advice = how_to_get(explanation.language) or "It has no wordnet."
    others = "and by the model" if explanation.contributions else "alone"
    return f"Language: {explanation.language}, matched by the thesaurus's labels {others}. {advice}"


def _contributions(added: Contributions, cohesion: float) -> Table:
    table = _table("Points (a sum of 0 is a score of 0.5)", "From", "Adds")
    for name, points in added.rows(cohesion):
        _add(table, name, "not needed" if points is None else f"{points:+.1f}")
    return table


def _neighbours(neighbours: Sequence[Neighbour], threshold: float) -> Table:
    table = _table("Its nearest neighbours", "Score", "Title", "URL")
    for page in neighbours:
        _add(table, score_text(page.score or 0, threshold), page.title or "", page.url)
    return table


def _senses(terms: list[Term]) -> Table:
    table = _table("The thesaurus", "Term", "Sense")
    for term in terms[:_MAX_TERMS]:
        name = f"{term.term} (excluded)" if term.excluded else term.term
        _add(table, name, term.gloss or "no sense in WordNet fits: matched as written")
    if rest := terms[_MAX_TERMS:]:
        _add(table, f"{len(rest):,} more", style="dim")
    return table


def _concepts(terms: list[Term]) -> Table:
    table = _table("Concepts on the page", "Concept", "Adds", "How", "Sense on the page")
    for term in terms[:_MAX_TERMS]:
        _add(table, term.term, f"{term.part:.3f}", "found" if term.found else "implied", style="bold")
        for noun in term.evidence[:_MAX_EVIDENCE]:
            how = "implies" if noun.implied else "names"
            _add(table, f"  {noun.word}", f"{noun.part:.3f}", f"{how} it", noun.gloss or "")
        if others := term.evidence[_MAX_EVIDENCE:]:
            _add(table, f"  {len(others):,} more", f"{sum(noun.part for noun in others):.3f}", style="dim")
    if rest := terms[_MAX_TERMS:]:
        _add(table, f"{len(rest):,} more", f"{sum(term.part for term in rest):.3f}", style="bold")
    return table


def _chains(chains: list[Chain]) -> Table:
    table = _table("Lexical chains (the strong ones make the concept map)", "Around", "Score", "", "Words")
    for chain in chains[:_MAX_CHAINS]:
        words = ", ".join(chain.words[:_MAX_CHAIN_WORDS]) + (", …" if chain.words[_MAX_CHAIN_WORDS:] else "")
        _add(table, chain.origin, f"{chain.score:.1f}", "strong" if chain.strong else "", words)
    if rest := chains[_MAX_CHAINS:]:
        _add(table, f"{len(rest):,} more", style="dim")
    return table


def _table(title: str, *headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)


def _add(table: Table, *cells: str, style: str | None = None) -> None:
    table.add_row(*map(_plain, cells), style=style)


def _plain(text: str, style: str = "") -> Text:
    """Text that is neither markup nor terminal escapes, wherever it came from."""
    return Text(printable(text), style)
