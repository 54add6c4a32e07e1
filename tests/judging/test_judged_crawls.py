"""Judgements in real crawls, with the model."""

from threading import Event

from harness import finish, page, wait_until

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.judge import judge
from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus

TOPIC = "bird,feather,nest"
BIRDS = "The heron is a bird that builds its nest by a lake. Its feathers are grey, and it lays four eggs."
FOOD = "Roast the duck in a hot oven for an hour. Serve the bird with gravy and potatoes."
SITE = "http://a.test/"


def scores(folder):
    with Job(folder) as job:
        return job.scores()


def test_judgements_steer_a_crawl_outlive_it_and_keep_to_their_topic(web, tucuxi):
    job, answered = tucuxi.folder / "job", Event()
    for name, text in (("birds", BIRDS), ("food", FOOD)):
        web.pages[SITE + name] = page(*(f"/{name[0]}/{n}" for n in range(3)), title=name, text=text)
        web.pages |= {f"{SITE}{name[0]}/{n}": page(title=name, text=f"{text} Part {n}.") for n in range(3)}
    web.pages[SITE + "slow"] = lambda hit: answered.wait(60) and page(text="Nothing yet.")
    seeds = " ".join(SITE + name for name in ("birds", "food", "slow"))
    crawl = tucuxi.start_crawl(seeds, forked=True, measure=None, settings={"TUCUXI_COMMIT_PAGES": 1})
    wait_until(lambda: SITE + "slow" in web.asked() and len(scores(job)) == 2)
    assert scores(job)[SITE + "birds"] > scores(job)[SITE + "food"]

    assert judge([job], {SITE + "birds": False, SITE + "food": True}).is_applied
    assert scores(job) == {SITE + "birds": 0, SITE + "food": 1}
    answered.set()
    finish(crawl)
    assert web.asked()[3].startswith(SITE + "f/")
    taught = scores(job)
    with Job(job) as ended:
        assert ended.fact("status")["relevant"] == sum(score >= 0.5 for score in taught.values())

    tucuxi.run("rescore", "job", "lake,river", "-a", "measure=cohesion")
    assert tucuxi.export("judgements") == []
    tucuxi.run("rescore", "job", TOPIC, "-a", "measure=hybrid")
    assert scores(job) == taught

    tucuxi.crawl(f"{SITE}food {SITE}b/1", measure=None, job="next", learned="job", follow="false")
    with Job(tucuxi.folder / "next") as later:
        assert later.scores()[SITE + "food"] == 1
        # By the no to a page that this job lacks.
        assert later.score_parts()[SITE + "b/1"].by_judgements < -1


def test_example_pages_count_as_judgements():
    concepts = parse_thesaurus(TOPIC).concepts
    examples = ExamplePage("heron.html", f"Herons\n{BIRDS}"), ExamplePage("duck.html", f"Duck\n{FOOD}", False)
    scorer = HybridScorer(Thesaurus(concepts, examples=examples), ScoringOptions())
    wanted, unwanted = (
        scorer.job_model.score_of_new(SITE, each.features).parts.by_judgements for each in scorer.examples
    )
    assert wanted > unwanted < 0
