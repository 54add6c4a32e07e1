"""What the frontier in Redis promises beyond the contract."""

import pytest
from harness import wait_until
from redis import ConnectionError
from redis_server import RedisStore

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.base import Link, LinkCounts, Outcome, State, kind_of
from tucuxi_scrapy.frontier.redis import RedisFrontier
from tucuxi_scrapy.frontier.redis_client import RedisClient
from tucuxi_scrapy.frontier.shared_seeds import SharedSeeds
from tucuxi_scrapy.web.seeds.files import parse_seeds
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope

# What the release of format 1 left of a lease on http://a/2.
AS_FORMAT_1 = """
redis.call('HSET', 'test:crawl', 'facts', '{"version of Tucuxi": 1}')
redis.call('DEL', 'test:leases:one')
redis.call('HSET', 'test:leases:one', 'a', cmsgpack.pack({token = ARGV[1], key = 'http://a/2'}))
local host = {state = 2, ready_at = 1000, why = '', favour = 0, silences = 0, gap = 0, address = '192.0.2.1'}
redis.call('HSET', 'test:hosts', 'a', cmsgpack.pack(host))
redis.call('HSET', 'test:addresses', '192.0.2.1', cmsgpack.pack({turn = 'a', ready_at = 0}))
"""


@pytest.fixture
def store(redis):
    return RedisStore(redis)


def live(store, frontier, seconds):
    for _ in range(seconds):
        store.pass_time(1)
        frontier.client.ask("heartbeat")


def shared_seeds_of(frontier):
    admission = Admission(frontier, Scope(Seeds()))
    return SharedSeeds(frontier, admission.scope), admission


def test_a_silent_workers_lease_returns_after_a_gap_and_its_late_finish_does_nothing(store):
    one, two = store.open("one", gap=3), store.open("two", gap=3)
    one.add([Link("http://a/1"), Link("http://a/2")])
    lost = one.lease()
    live(store, two, 19)
    assert two.link_counts().leased == 1
    live(store, two, 1)
    assert (two.lease(), two.next_wake()) == (None, 3)
    live(store, two, 3)
    assert two.lease().link == lost.link
    one.finish(lost, Outcome(State.FETCHED))
    assert one.lease() is None
    assert one.link_counts() == LinkCounts(waiting=1, leased=1, fetched=0, failed=0)


def test_the_heart_beats_while_the_worker_does_nothing(store, monkeypatch):
    monkeypatch.setattr("tucuxi_scrapy.frontier.redis_client.HEARTBEAT_SECONDS", 0.01)
    client = store.open().client
    client.join("one", None)
    store.pass_time(5)
    wait_until(lambda: store.client.zscore("test:workers", "one") == 1005)
    client.leave()
    assert not store.client.exists("test:workers")


def test_an_outage_is_no_death(store):
    one, two = store.open("one"), store.open("two")
    one.add([Link("http://a/")])
    one.lease()
    store.pass_time(300)
    live(store, two, 5)
    assert two.link_counts().leased == 1


def test_a_write_whose_reply_was_lost_counts_once(store, monkeypatch):
    frontier, evalsha, sent = store.open(), store.client.evalsha, []

    def drop_every_other_reply(*words):
        sent.append(evalsha(*words))
        if len(sent) % 2:
            raise ConnectionError
        return sent[-1]

    monkeypatch.setattr(store.client, "evalsha", drop_every_other_reply)
    assert frontier.add([Link("http://a/"), Link("http://b/")]) == 2
    frontier.finish(frontier.lease(), Outcome(State.FETCHED))
    frontier.increment_counters("sums", {"a": 1})
    assert (frontier.link_counts(), frontier.counters("sums")) == (LinkCounts(1, 0, 1, 0), {"a": 1})


def test_a_lease_that_an_old_snapshot_brings_back_is_not_held_for_ever(redis, store):
    frontier = store.open()
    frontier.add([Link("http://a/")])
    lease = frontier.lease()
    redis.client.save()
    frontier.finish(lease, Outcome(State.FETCHED))
    redis.kill()
    redis.start()
    assert frontier.lease().link == lease.link


def test_an_emptied_redis_is_no_finished_crawl(store):
    frontier = store.open()
    store.client.delete(*store.client.keys("test:*"))
    with pytest.raises(TucuxiError, match="has lost this crawl"):
        frontier.has_work()


def test_deferred_links_wait_for_a_new_run_not_a_new_worker(store):
    one = store.open("one")
    one.add([Link("http://a/")])
    one.finish(one.lease(), Outcome(State.DEFERRED))
    two = store.open("two")
    assert not two.has_work()
    for frontier in (one, two):
        frontier.client.ask("leave")
    assert store.open("three").lease().link.url == "http://a/"


def test_workers_that_ask_share_the_hosts_and_one_page_limit(store):
    one, two = store.open("one"), store.open("two")
    assert two.lease() is None
    one.add([Link(f"http://{host}/") for host in "abcdef"])
    assert len([*iter(one.lease, None)]) == 3
    store.open("three").client.ask("join", 4, "")
    assert len([*iter(two.lease, None)]) == 1


@pytest.mark.parametrize("kind", ["list", "set", "zset"])
def test_pushed_seeds_reach_every_scope_and_a_bad_one_costs_only_itself(store, kind):
    entries = [
        b"\xff",
        "file:///x",
        "{",
        '{"url": 1}',
        " a.test/x/\n",
        '{"url": "http://10.0.0.1/", "meta": {}}',
    ]
    push = {"list": store.client.rpush, "set": store.client.sadd}.get(kind)
    push("urls", *entries) if push else store.client.zadd("urls", dict.fromkeys(entries, 0))
    one, two = store.open("one"), store.open("two")
    _, admission = shared_seeds_of(two)
    assert shared_seeds_of(one)[0].take_pushed("urls")
    assert not store.client.exists("urls")
    assert {lease.link.url for lease in iter(two.lease, None)} == {"http://a.test/x/", "http://10.0.0.1/"}
    wanted = ["http://a.test/x/1", "http://10.0.0.1/2"]
    assert admission.filter_links([*wanted, "http://b.test/"]) == (wanted, {})


def test_one_workers_seed_file_rules_the_others(store):
    shared_seeds, admission = shared_seeds_of(store.open("two"))
    list(
        shared_seeds_of(store.open("one"))[0].share(
            parse_seeds("http://a.test/\n+b.test\n-http://a.test/no/")
        )
    )
    shared_seeds.read()
    wanted = ["http://a.test/1", "http://b.test/"]
    assert admission.filter_links([*wanted, "http://a.test/no/1"])[0] == wanted


def test_a_list_from_a_public_host_opens_no_workers_private_address(store):
    shared_seeds, admission = shared_seeds_of(store.open("two"))
    seeds = Seeds()
    seeds.is_foreign = True
    seeds.add(["http://10.0.0.1/"], trusted=False)
    assert sum(shared_seeds_of(store.open("one"))[0].share(seeds)) == 1
    shared_seeds.read()
    assert list(shared_seeds.seeds.urls) == ["http://10.0.0.1/"]
    assert not admission.is_seeded("10.0.0.1")


def test_workers_with_one_long_list_share_the_work_and_no_password(store):
    text = "http://me:sesame@a.test/\n" + "".join(f"h{n}.test\n" for n in range(2500))
    one, two = (SharedSeeds(store.open(name), Scope(parse_seeds(text))) for name in ("one", "two"))
    assert list(zip(one.share(one.seeds), two.share(two.seeds), strict=True)) == [
        (1000, 0),
        (1000, 0),
        (501, 0),
    ]
    late, admission = shared_seeds_of(store.open("three"))
    assert list(late.seeds.urls) == list(one.seeds.urls)
    assert admission.scope.allows("http://h2499.test/x")
    assert not late.seeds.credentials


def test_a_worker_learns_where_another_was_redirected(store):
    (_, one), (_, two) = (shared_seeds_of(store.open(name)) for name in ("one", "two"))
    one.follow_redirect(Link("http://a.test/"), "http://www.a.test/")
    assert two.covers(Link("http://www.a.test/", meta={"redirects": ["http://a.test/"]}))
    assert two.scope.allows("http://www.a.test/x")


@pytest.mark.parametrize(("scope", "seed", "cause"), [("fr", "a", "scope"), ("it", "b", "list of seeds")])
def test_another_crawl_is_refused(redis, scope, seed, cause):
    first, second = (RedisFrontier(RedisClient(redis.client, "test:")) for _ in range(2))
    first.open_crawl({"scope": "it"}, [["http://a/"]])
    first.add_seeds(["http://a/"])
    with pytest.raises(InputError, match=f"different {cause}"):
        second.open_crawl({"scope": scope}, [["http://c/"], [f"http://{seed}/"]])


def test_a_frontier_of_format_2_goes_on_once_its_workers_have_stopped(store):
    refresh = Link("http://b/", 2, meta={"own": True}, key="refresh http://b/")
    store.open("one").add([Link("http://a/"), refresh, Link("http://c/", 1, key="once missing http://c/")])
    store.client.hset("test:crawl", "facts", '{"version of Tucuxi": 2}')
    with pytest.raises(InputError, match="version of Tucuxi"):
        store.open("two")
    store.pass_time(30)
    frontier = store.open("one")
    assert [kind_of(frontier.lease().link) for _ in range(3)] == ["refresh", "link", "link"]


def test_a_frontier_of_format_1_is_migrated_with_its_open_leases(store):
    frontier = store.open("one")
    frontier.add([Link("http://a/1"), Link("http://a/2")])
    frontier.finish(frontier.lease(), Outcome(State.FETCHED, address="192.0.2.1"))
    store.client.eval(AS_FORMAT_1, 0, frontier.lease().token)
    with pytest.raises(InputError, match="version of Tucuxi"):  # its worker may still be running
        store.open("two")
    store.pass_time(30)
    frontier = store.open("two")
    frontier.finish(lease := frontier.lease(), Outcome(State.FETCHED))
    assert (lease.link.url, frontier.link_counts()) == ("http://a/2", LinkCounts(0, 0, 2, 0))
