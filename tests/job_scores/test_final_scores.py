"""However a job came by its pages, every reader shows the same scores."""

import json
import shutil
from threading import Event

from harness import wait_until
from magazine import BIRDS, FAR, FARM, LISTING, PAGES, crawl_words, final_scores, relevant_urls

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.judge import judge
from tucuxi_scrapy.operations.results import final_status, finish_killed_scoring
from tucuxi_scrapy.relevance.job_scores.stored import has_final_scores
from tucuxi_scrapy.relevance.log_odds import to_score

KILLED_AFTER = 43  # pages
PIPELINE = f"""
class Overrule:
    def process_item(self, page):
        page.score = {{"{BIRDS[3]}": 0.125, "{FAR[3]}": 0.875}}.get(page.url, page.score)
        return page
"""


def stored_scores(folder):
    with Job(folder) as job:
        return job.scores()


def feed_rows(path):
    return list(map(json.loads, path.read_text("utf-8").splitlines()))


def feed_scores(path):
    return sorted((row["url"], row["score"]) for row in feed_rows(path))


def test_the_feed_the_export_and_the_summary_show_the_final_scores(whole, features, tucuxi):
    rows = tucuxi.export("pages", whole.job)
    assert feed_scores(whole.feed) == sorted((row["url"], row["score"]) for row in rows)
    assert [row["relevant"] for row in feed_rows(whole.feed)] == [row["relevant"] for row in rows]
    assert {row["url"]: row["score"] for row in rows} == stored_scores(whole.job)
    assert max(abs(row["score"] - to_score(features[row["url"]].log_odds)) for row in rows) > 0.05

    relevant = [row for row in rows if row["relevant"]]
    assert set(BIRDS) <= {row["url"] for row in relevant} <= PAGES.keys() - {LISTING, *FAR}
    assert " --ask 5\n" in whole.summary
    _, best = whole.summary.split(f"{len(PAGES)} pages, {len(relevant)} of them relevant.\n")
    shown = [line.split()[:2] for line in best.splitlines()[:10]]
    assert shown == [[f"{row['score']:.2f}", row["url"]] for row in relevant[:10]]


def test_another_order_gives_the_same_scores_but_for_those_that_a_pipeline_set(whole, web, tucuxi):
    web.pages, job = PAGES, tucuxi.folder / "job"
    (tucuxi.folder / "own.py").write_text(PIPELINE)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    settings = {"ITEM_PIPELINES": json.dumps({"own.Overrule": 800})}
    tucuxi.run(*crawl_words(tucuxi, reversed(PAGES), "-O", "feed.jsonl", settings=settings))
    assert list(stored_scores(job)) != list(stored_scores(whole.job))
    own = {BIRDS[3]: 0.125, FAR[3]: 0.875}
    assert final_scores(job) == final_scores(whole.job) | own
    assert feed_scores(tucuxi.folder / "feed.jsonl") == sorted(final_scores(job).items())

    judge([job], {BIRDS[3]: True, FARM[0]: False})
    assert BIRDS[3] in relevant_urls(job)
    assert own.items() <= final_scores(job).items()
    judge([job], {BIRDS[3]: None, FARM[0]: None})
    assert final_scores(job) == final_scores(whole.job) | own


def test_a_killed_job_scores_as_one_that_ended_and_two_jobs_as_one(whole, web, tucuxi):
    killed, ended, rest = (tucuxi.folder / name for name in ("job", "ended", "rest"))
    urls, is_killed = [*PAGES][::2] + [*PAGES][1::2], Event()

    def answer(hit):
        if web.asked()[KILLED_AFTER:]:
            is_killed.wait(60)
        return PAGES.get(hit.url)

    web.fallback = answer
    words = crawl_words(tucuxi, urls, "-O", "feed.jsonl", settings={"TUCUXI_COMMIT_PAGES": 1})
    crawl = tucuxi.start(*words)
    wait_until(lambda: web.asked()[KILLED_AFTER:] and len(stored_scores(killed)) == KILLED_AFTER)
    crawl.kill()
    crawl.wait()
    is_killed.set()
    at_kill = stored_scores(killed)

    tucuxi.run(*crawl_words(tucuxi, at_kill, job="ended"))
    assert final_scores(killed) == stored_scores(ended) != at_kill
    status = final_status([killed])
    assert (status.state, status.relevant) == ("killed", len(relevant_urls(ended)))
    assert stored_scores(killed) == at_kill

    finish_killed_scoring(watched := shutil.copytree(killed, tucuxi.folder / "watched"))
    assert stored_scores(watched) == stored_scores(ended)

    # One page is in both, as after a worker's death.
    tucuxi.run(*crawl_words(tucuxi, [*PAGES.keys() - at_kill, next(iter(at_kill))], job="rest"))
    assert final_scores(killed, rest) == final_scores(rest, ended) == stored_scores(whole.job)
    assert stored_scores(ended) | stored_scores(rest) != stored_scores(whole.job)

    tucuxi.run(*words)
    with Job(killed) as resumed:
        assert has_final_scores(resumed)
    assert stored_scores(killed) == stored_scores(whole.job)
    assert feed_scores(tucuxi.folder / "feed.jsonl") == feed_scores(whole.feed)


REDACTING = """
class Redact:
    def process_item(self, page):
        page.text, page.links, page.relevant = "[redacted]", [], False
        return page
"""


def test_the_final_feed_has_what_a_pipeline_made_of_each_page_and_a_stream_has_it_once(web, tucuxi):
    web.pages, urls = PAGES, [*BIRDS[:8], *FAR[:8]]
    (tucuxi.folder / "own.py").write_text(REDACTING)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    settings = {
        "ITEM_PIPELINES": json.dumps({"own.Redact": 800}),
        "FEED_EXPORT_FIELDS": "url,text,links,score",
    }
    feeds = "-O", "feed.jsonl", "-O", "/dev/stdout:jsonl"
    streamed = tucuxi.run(*crawl_words(tucuxi, urls, *feeds, settings=settings)).stdout
    assert streamed.count('"text": "[redacted]"') == len(urls)
    rows = feed_rows(tucuxi.folder / "feed.jsonl")
    assert [(row["text"], row["links"]) for row in rows] == [("[redacted]", [])] * len(urls)
    assert feed_scores(tucuxi.folder / "feed.jsonl") == sorted(final_scores(tucuxi.folder / "job").items())
    assert not relevant_urls(tucuxi.folder / "job")
