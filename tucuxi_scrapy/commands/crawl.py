import argparse
import logging
import shlex
from pathlib import Path

from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, printable, still_waiting

logger = logging.getLogger(__name__)


class Command(base.Command, BaseRunSpiderCommand):
    """Run a crawl, or resume its job.

    SPIDER is a profile, or one of the spiders that `tucuxi list` names:

      tucuxi crawl focused -a seeds=URL -a thesaurus=bird,feather,nest
      tucuxi crawl national -a seeds=FILE -a scope=it -a contact=E-MAIL
      tucuxi crawl wrapper -a seeds=URL -a wrapper=FILE

    -a job=FOLDER says where the results go, and -a max_pages=N when to stop.
    """

    def syntax(self) -> str:
        return "SPIDER -a NAME=VALUE... [-O FILE]"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.running import run_crawl

        if len(args) != 1:
            raise UsageError("name one spider, and put -a before each of its arguments")
        try:
            _summarise(run_crawl(self.settings, args[0], **opts.spargs))
        except Exception as error:
            if self.settings["LOG_FILE"]:  # which is all that scrapyd shows of a job
                logger.error("%s", printable(str(error)), exc_info=not isinstance(error, TucuxiError))
            raise


def _summarise(crawler: Crawler) -> None:
    from rich.console import Console

    from tucuxi_scrapy.crawling.crawl import Crawl
    from tucuxi_scrapy.crawling.patience import OUT_OF_PATIENCE
    from tucuxi_scrapy.crawling.progress import ranking
    from tucuxi_scrapy.job.reader import Jobs
    from tucuxi_scrapy.job.status import Results

    crawl = Crawl.of(crawler)
    folder, tally = crawl.job.folder, crawl.final_counts
    reason = crawler.stats.get_value("finish_reason")
    if not tally.fetched:
        with Jobs([folder]) as jobs:
            first = next(jobs.failures(), None)
        cause = f"{first['url']}: {first['reason']}" if first else f"the crawl ended first ({reason})"
        raise TucuxiError(f"No page was fetched; {cause}.")

    results, job = Results.of(folder), shlex.quote(str(folder))
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    relevant = "" if results.relevant is None else f", {results.relevant:,} of them relevant"
    pages = counted(results.pages, "page") + relevant
    console.print(f"{pages}.", style="bold")
    if not console.is_terminal:  # a file has no width to cut URLs to
        for page in results.best:
            console.print(
                printable(f"{page['score']:.2f}  {page['url']}  {page['title'] or ''}"), soft_wrap=True
            )
    elif results.best:
        console.print(ranking(results.best))
    lines = [f"Not fetched: {count:,} {printable(kind)}" for kind, count in results.failures.most_common(5)]
    table = "pages" if crawl.profile.feeds_pages else "records"
    if table == "records":
        lines += _about_records(folder)
    lines.append(f"The results are in {folder}. To get them: tucuxi export {job} {table} -o {table}.csv")
    if reason == OUT_OF_PATIENCE:
        lines.append("It stopped as it found no relevant page within its patience.")
    if tally.waiting:
        more = " and a higher max_pages" if reason == "finished" else ""
        lines.append(f"{still_waiting(tally.waiting)} To go on, repeat the command with -a job={job}{more}.")
    console.print("\n".join(lines), soft_wrap=True)
    if crawler.settings["LOG_FILE"]:
        for line in (f"Ended ({reason}) with {pages}.", *lines):
            logger.info("%s", line)


def _about_records(folder: Path) -> list[str]:
    from tucuxi_scrapy.job.reader import Jobs
    from tucuxi_scrapy.wrappers import records
    from tucuxi_scrapy.wrappers.repair import RepairNote

    with Jobs([folder]) as jobs:
        doubts = [bool(row["_doubts"]) for row in records.records(jobs)]
        repairs, asks = jobs.jobs[0].fact("repairs"), jobs.jobs[0].fact("asks", [])
    lines = [f"{counted(len(doubts), 'record')}, {sum(doubts):,} with a value withheld."]
    if not doubts:
        lines.append(
            "No page was like the marked ones. If theirs lie outside the seeds' folder, add -a scope=DOMAIN."
        )
    if repairs:
        lines.append(
            f"The site has changed. The repaired wrapper is {folder / records.WRAPPER_FILE}; "
            f"see {records.REPAIRS_FILE} beside it."
        )
    return lines + [f"Needs a mark: {printable(str(RepairNote(*ask)))}" for ask in asks]
