"""What a later command must not silently do otherwise than the crawl did."""

from harness import page

from tucuxi_scrapy.job.reader import Job


def test_a_job_that_used_a_proxy_goes_on_without_one_only_when_told_to(web, tucuxi):
    web.fallback = lambda hit: page()
    words = tucuxi.crawl_words(f"{web.origin}/", spider="plain")
    tucuxi.run(*words)
    del tucuxi.env["https_proxy"]
    assert "set https_proxy again" in tucuxi.refusal(*words)
    tucuxi.env["https_proxy"] = ""
    tucuxi.run(*words)
    del tucuxi.env["https_proxy"]
    tucuxi.run(*words)


def test_rescore_keeps_the_jobs_scoring_but_for_what_it_is_given(web, tucuxi):
    def rescored(*words):
        tucuxi.run("rescore", "job", "bird,egg", *words)
        with Job(tucuxi.folder / "job") as job:
            return (
                job.fact("scoring").get("measure"),
                job.fact("scoring").get("rt_weight"),
                job.threshold == 0.123,
            )

    web.fallback = lambda hit: page()
    tucuxi.crawl("http://a.test/", measure="linear", rt_weight=0.2, threshold=0.123)
    assert rescored() == ("linear", 0.2, True)
    assert rescored("-a", "measure=exponential", "-a", "rt_weight=") == ("exponential", None, False)
