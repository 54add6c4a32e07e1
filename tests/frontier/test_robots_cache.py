import sqlite3

from tucuxi_scrapy.frontier.base import Link, Outcome, State
from tucuxi_scrapy.frontier.robots_cache import LIFETIME, RobotsCache
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.web.http.robots import RobotsRules


def test_rules_expire_after_a_day_and_outlast_an_outage():
    clock = [0.0]
    frontier = SqliteFrontier(sqlite3.connect(":memory:"), lambda: clock[0])
    frontier.add([Link("http://a/")])
    rulebook = RobotsCache(frontier)

    def store(notes):
        frontier.finish(frontier.lease(), Outcome(State.WAITING, notes=notes))

    store(rulebook.learn("http://a", RobotsRules(b"User-agent: *\nDisallow: /x")))
    clock[0] = LIFETIME - 1
    assert not rulebook.look_up("http://a").rules.allows("http://a/x")
    assert rulebook.look_up("https://a") is None
    clock[0] = LIFETIME + 1
    assert rulebook.look_up("http://a") is None
    store(rulebook.ask("http://a")[1])
    assert rulebook.look_up("http://a").pending
    store(rulebook.unreachable("http://a", "HTTP 503"))
    rules = rulebook.look_up("http://a").rules
    assert (rules.allows("http://a/x"), rules.allows("http://a/y")) == (False, True)
