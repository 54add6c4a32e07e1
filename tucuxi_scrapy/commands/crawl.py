import argparse
import logging
import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, printable, score_text, still_waiting

if TYPE_CHECKING:
    from tucuxi_scrapy.operations.crawl import CrawlSummary, RecordsSummary


logger = logging.getLogger(__name__)


class Command(base.Command, BaseRunSpiderCommand):
    """Run a crawl, or resume its job.

    SPIDER is a profile, or one of the spiders that `tucuxi list` names:

      tucuxi crawl focused -a seeds=URL -a thesaurus=bird,feather,nest
      tucuxi crawl focused -a seeds=URL -a thesaurus="How birds build their nests."
      tucuxi crawl national -a seeds=FILE -a scope=it -a contact=E-MAIL
      tucuxi crawl wrapper -a seeds=URL -a wrapper=FILE

    -a job=FOLDER says where the results go, and -a max_pages=N when to stop.
    """

    usage = "SPIDER -a NAME=VALUE... [-O FILE]"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.crawl import crawl

        if len(args) != 1:
            raise UsageError("name one spider, and put -a before each of its arguments")
        try:
            _print_summary(
                crawl(args[0], opts.spargs, self.settings), also_log=bool(self.settings["LOG_FILE"])
            )
        except Exception as error:
            if self.settings["LOG_FILE"]:  # which is all that scrapyd shows of a job
                logger.error("%s", printable(str(error)), exc_info=not isinstance(error, TucuxiError))
            raise


def _print_summary(summary: "CrawlSummary", *, also_log: bool) -> None:
    from rich.console import Console

    from tucuxi_scrapy.crawling.progress import ranking

    if refresh := summary.refresh:
        line = f"Refreshed {summary.folder}: {refresh.findings()}. {refresh.warning() or ''}".rstrip()
        print(printable(line), file=sys.stderr)
        if also_log:
            logger.info("%s", line)
        if summary.finish_reason == "finished" and not _needs_attention(summary):
            return
    results, lines = summary.results, list(_closing_lines(summary))
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    relevant = "" if results.relevant is None else f", {results.relevant:,} of them relevant"
    pages = counted(results.pages, "page") + relevant
    console.print(f"{pages}.", style="bold")
    if not console.is_terminal:  # a file has no width to cut URLs to
        for page in results.best:
            score = score_text(page["score"], results.threshold)
            console.print(printable(f"{score}  {page['url']}  {page['title'] or ''}"), soft_wrap=True)
    elif results.best:
        console.print(ranking(results.best, results.threshold))
    console.print("\n".join(lines), soft_wrap=True)
    if also_log:
        for line in (f"Ended ({summary.finish_reason}) with {pages}.", *lines):
            logger.info("%s", line)


def _needs_attention(summary: "CrawlSummary") -> bool:
    needs_marks = summary.records and summary.records.marks_needed
    # A changed page may link to new ones, which the limit of pages has left waiting.
    has_unfetched = summary.waiting and summary.refresh and summary.refresh.found.get("changed")
    return _has_unrefreshed(summary) or bool(needs_marks or summary.proxy_failure or has_unfetched)


def _has_unrefreshed(summary: "CrawlSummary") -> bool:
    return bool(summary.refresh and summary.refresh.count_unrefreshed())


def _closing_lines(summary: "CrawlSummary") -> Iterator[str]:
    from tucuxi_scrapy.crawling.patience import OUT_OF_PATIENCE
    from tucuxi_scrapy.crawling.render.installed import HOW_TO_GET, NEEDS_BROWSER
    from tucuxi_scrapy.crawling.signing_in import NOT_SIGNED_IN
    from tucuxi_scrapy.job.history import NOT_REFRESHED
    from tucuxi_scrapy.job.status import OUT_OF_TIME
    from tucuxi_scrapy.job.status_text import TIME_IS_UP

    for kind, count in summary.results.failures.most_common():
        yield f"Not fetched: {count:,} {printable(kind)}"
    if reason := summary.proxy_failure:
        yield f"Some requests never left ({printable(reason)}); check http_proxy and https_proxy."
    for sentence in summary.skipped_files:
        yield f"Skipped: {printable(sentence)}"
    if count := summary.results.failures[NEEDS_BROWSER]:
        remedy = summary.to_install or HOW_TO_GET
        yield f"{counted(count, 'page')} needed scripts; {remedy}, and go on with this job."
    if count := summary.needed_scripts:
        yield f"{counted(count, 'page')} needed scripts, which were not run; -a render=auto runs them."
    yield from map(printable, summary.results.robots_tags)
    if summary.records:
        yield from _record_lines(summary.records)
    if host := summary.unfollowed_host:
        yield f"Its pages link to folders outside the scope; to crawl those, add -a scope={printable(host)}."
    folder, table = summary.folder, "records" if summary.records else "pages"
    job = shlex.quote(str(folder))
    if any(
        kind.startswith(("wall", "soft error", "HTTP 403", NOT_REFRESHED))
        for kind in summary.results.failures
    ):
        yield f"To try the failures again later, repeat the command with -a job={job} -a refresh=failed."
    if summary.can_be_judged and summary.results.pages:
        yield f"If the wrong pages count as relevant, teach it: {command_line('judge', folder, '--ask', '5')}"
    export = command_line("export", folder, table, "-o", f"{table}.csv")
    yield f"The results are in {folder}. To get them: {export}"
    if summary.audit:
        export = command_line("export", folder, "wacz", "-o", "site.wacz")
        yield f"Its archive is in the folder warc. As one file: {export}"
        yield summary.audit.headline()
        if summary.audit.incomplete:
            yield f"To list what is missing: {command_line('audit', folder, '-o', 'missing.csv')}"
        yield from summary.audit.remedies([folder])
    if summary.finish_reason == OUT_OF_PATIENCE:
        yield "It stopped as it found no relevant page within its patience."
    if summary.finish_reason == OUT_OF_TIME:
        yield TIME_IS_UP
    if summary.results.failures[NOT_SIGNED_IN]:
        yield (
            "The session has expired, or does not open some pages. To get them, renew the cookies "
            f"({command_line('signin', 'URL', '-o', 'FILE')}) or the headers, "
            f"and repeat the command with -a job={job}."
        )
    if summary.waiting:
        more = " and a higher max_pages" if summary.finish_reason == "finished" else ""
        yield f"{still_waiting(summary.waiting)} To go on, repeat the command with -a job={job}{more}."


def _record_lines(summary: "RecordsSummary") -> Iterator[str]:
    from tucuxi_scrapy.wrappers.records import REPAIRS_FILE

    yield f"{counted(summary.records, 'record')}, {summary.doubtful:,} with a value withheld."
    if urls := summary.unread_pages:
        yield (
            f"{counted(len(urls), 'page')} gave only nulls, such as {printable(urls[0])}. "
            'If such pages hold no records, mark one with "records": [], learn again and resume the job; '
            "or keep them out of a new job with -a exclude."
        )
    if not summary.records:
        yield "No page was like the marked ones."
    if wrapper := summary.repaired_wrapper:
        yield f"The site has changed. The repaired wrapper is {wrapper}; see {REPAIRS_FILE} beside it."
    for note in summary.marks_needed:
        yield f"Needs a mark: {printable(note)}"
