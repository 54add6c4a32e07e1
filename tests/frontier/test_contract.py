"""What every store of the frontier promises."""

import random
import sqlite3

import pytest
from redis_server import RedisStore

from tucuxi_scrapy.frontier.base import (
    EXEMPT_PRIORITY,
    HOSTS_WISHES,
    PINNED_TO_WORKER,
    Link,
    LinkCounts,
    Outcome,
    State,
    queue_of,
)
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier


class SqliteStore:
    def __init__(self):
        self.time = 1000.0
        self.db = sqlite3.connect(":memory:")

    def open(self):
        return SqliteFrontier(self.db, lambda: self.time)

    def pass_time(self, seconds):
        self.time += seconds

    def reopen_after_death(self):
        return self.open()


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    return SqliteStore() if request.param == "sqlite" else RedisStore(request.getfixturevalue("redis"))


@pytest.fixture
def frontier(store):
    return store.open()


def drain(frontier):
    urls = []
    while lease := frontier.lease():
        urls.append(lease.link.url)
        frontier.finish(lease, Outcome(State.FETCHED))
    return urls


def test_the_best_link_of_any_host_goes_first(frontier):
    frontier.add([Link("http://a/1", 1), Link("http://b/3", 3), Link("http://a/4", 4), Link("http://b/2", 2)])
    assert drain(frontier) == ["http://a/4", "http://b/3", "http://b/2", "http://a/1"]


def test_equals_go_in_order_of_arrival_and_hosts_take_turns(store, frontier):
    for url in ("http://b/z", "http://b/a", "http://a/y", "http://a/b"):
        frontier.add([Link(url)])
        store.pass_time(1)
    urls = []
    while lease := frontier.lease():
        urls.append(lease.link.url)
        store.pass_time(1)
        frontier.finish(lease, Outcome(State.FETCHED))
    assert urls == ["http://b/z", "http://a/y", "http://b/a", "http://a/b"]


def test_a_link_enters_once_and_comes_back_whole(frontier):
    link = Link("http://a/", -1.5, 3, "http://p/", [1, "x", [0.25]], {"k": "é"}, "POST 1")
    assert frontier.add([link, link]) == 1
    lease = frontier.lease()
    assert lease.link == link
    frontier.finish(lease, Outcome(State.FETCHED, links=[link]))
    assert not frontier.has_work()


def test_a_forgotten_link_can_enter_again(frontier):
    frontier.add([Link("http://a/")])
    frontier.finish(frontier.lease(), Outcome(State.FORGOTTEN))
    assert frontier.add([Link("http://a/")]) == 1


def test_evidence_moves_a_waiting_link_up_or_down(frontier):
    frontier.add([Link(f"http://{host}/", priority, evidence=[0]) for priority, host in enumerate("abc")])
    frontier.add(
        [Link("http://a/", 9, evidence=[1]), Link("http://c/", -9, evidence=[2]), Link("http://b/", 99)]
    )
    assert frontier.evidence(["http://a/", "http://b/", "http://new/"]) == {
        "http://a/": [1],
        "http://b/": [0],
    }
    assert drain(frontier) == ["http://a/", "http://b/", "http://c/"]
    assert frontier.evidence(["http://a/"]) == {"http://a/": None}


def test_a_link_without_evidence_keeps_its_priority(frontier):
    frontier.add([Link("http://a/seed", 5), Link("http://a/other", 1)])
    frontier.add([Link("http://a/seed", 0, evidence=[1])])
    assert drain(frontier) == ["http://a/seed", "http://a/other"]


def test_a_busy_or_resting_host_holds_up_no_other(store, frontier):
    frontier.add([Link("http://a/1", 9), Link("https://a/2", 8), Link("http://b/", 0), Link("http://c/", -1)])
    first = frontier.lease()
    assert frontier.lease().link.url == "http://b/"
    frontier.finish(first, Outcome(State.FETCHED, wait=20))
    assert drain(frontier) == ["http://c/"]
    assert frontier.next_wake() == pytest.approx(20, abs=5)
    store.pass_time(20)
    assert drain(frontier) == ["https://a/2"]


def test_a_host_with_no_work_still_rests(store, frontier):
    frontier.add([Link("http://a/1")])
    frontier.finish(frontier.lease(), Outcome(State.FETCHED, wait=20))
    frontier.add([Link("http://a/2")])
    assert frontier.lease() is None
    store.pass_time(20)
    assert drain(frontier) == ["http://a/2"]


def test_hosts_at_one_address_take_turns_and_one_at_rest_holds_up_none(store, frontier):
    frontier.add([Link(f"http://{host}/{n}") for host in "abc" for n in range(3)])
    for lease in [frontier.lease() for _ in "abc"]:
        store.pass_time(1)
        frontier.finish(lease, Outcome(State.WAITING, address="192.0.2.1"))
    hosts = ""
    while len(hosts) < 7:
        lease = frontier.lease()
        assert frontier.lease() is None
        hosts += lease.host
        wait = 9000 if lease.host == "a" else 0
        frontier.finish(lease, Outcome(State.FETCHED, wait=wait, why="Retry-After", address_wait=20))
        assert frontier.lease() is None
        store.pass_time(20)
    assert hosts == "abcbcbc"
    assert frontier.hosts() == (0, 1, 0)
    [wait] = frontier.longest_waits(5)
    assert (wait.host, wait.why) == ("a", "Retry-After")


def test_a_hosts_silences_are_counted_until_it_answers(frontier):
    frontier.add([Link("http://a/")])
    counts = []
    for silent in (True, True, None, False, None):
        lease = frontier.lease()
        counts.append(lease.host_failures)
        frontier.finish(lease, Outcome(State.WAITING, host_failed=silent))
    assert counts == [0, 1, 2, 2, 0]


def test_a_link_that_is_put_back_keeps_its_place_and_counts_its_tries(frontier):
    frontier.add([Link("http://a/1"), Link("http://a/2")])
    frontier.finish(frontier.lease(), Outcome(State.WAITING, attempted=True))
    frontier.finish(frontier.lease(), Outcome(State.WAITING))
    lease = frontier.lease()
    assert (lease.link.url, lease.attempts) == ("http://a/1", 1)


def test_max_pages_counts_open_leases_but_not_failures(frontier):
    frontier.max_pages = 2
    frontier.add([Link(f"http://{host}/") for host in "abcd"])
    first, second = frontier.lease(), frontier.lease()
    assert frontier.lease() is None
    frontier.finish(first, Outcome(State.FAILED))
    frontier.finish(second, Outcome(State.FETCHED))
    assert len(drain(frontier)) == 1
    assert frontier.link_counts() == LinkCounts(waiting=1, leased=0, fetched=2, failed=1)
    assert not frontier.has_work()


def test_the_next_run_gets_lost_leases_and_deferred_links(store, frontier):
    frontier.add([Link("http://a/", 3), Link("http://b/", 2), Link("http://c/", 1)])
    frontier.finish(frontier.lease(), Outcome(State.DEFERRED, notes={"rules": "none"}))
    frontier.finish(frontier.lease(), Outcome(State.FAILED))
    frontier.lease()
    frontier.append_log("news", "one")
    frontier.append_log("news", "two")
    frontier = store.reopen_after_death()
    assert drain(frontier) == ["http://a/", "http://c/"]
    assert frontier.link_counts() == LinkCounts(waiting=0, leased=0, fetched=2, failed=1)
    assert (frontier.note("rules"), frontier.note("other")) == ("none", None)
    assert frontier.read_log("news", 1) == ["two"]


@pytest.mark.parametrize("seed", range(5))
def test_every_lease_is_the_best_that_a_simple_model_allows(store, frontier, seed):
    rng, waiting, seen, leases, resting = random.Random(seed), {}, set(), [], set()
    for _ in range(400):
        match rng.choice(["add", "add", "lease", "lease", "finish", "finish", "wait"]):
            case "add":
                link = Link(f"http://h{rng.randrange(6)}/{rng.randrange(20)}", rng.random(), evidence=[])
                assert frontier.add([link]) == (link.url not in seen)
                if link.url in waiting or link.url not in seen:
                    waiting[link.url] = link.priority
                seen.add(link.url)
            case "lease":
                closed = resting | {lease.host for lease in leases}
                best = max(
                    (url for url in waiting if queue_of(url) not in closed), key=waiting.get, default=None
                )
                lease = frontier.lease()
                assert (lease and lease.link.url) == best
                if lease:
                    leases.append(lease)
                    del waiting[best]
            case "finish" if leases:
                lease = leases.pop(rng.randrange(len(leases)))
                outcome = Outcome(rng.choice([State.FETCHED, State.WAITING]), wait=rng.choice([0, 20]))
                frontier.finish(lease, outcome)
                resting |= {lease.host} if outcome.wait else set()
                if outcome.state is State.WAITING:
                    waiting[lease.link.url] = lease.link.priority
            case "wait" if not leases:
                store.pass_time(20)
                resting.clear()
        assert frontier.link_counts()[:2] == (len(waiting), len(leases))


def test_favour_orders_hosts_and_outlives_the_process(store, frontier):
    frontier.add([Link("http://a/3", 3), Link("http://a/5", 5), Link("http://b/2", 2)])
    frontier.set_host_priority("a", -2)
    assert drain(store.reopen_after_death()) == ["http://a/5", "http://b/2", "http://a/3"]


def test_reviews_are_bounded_hold_the_hosts_best_and_reach_every_link_with_evidence(frontier):
    links = [Link(f"http://{'ab'[n % 2]}/{n}", n, evidence=[n]) for n in range(20)]
    frontier.add([*links, Link("http://b/plain"), Link("http://a/leased", 99, evidence=[])])
    frontier.lease()
    reviews = [frontier.review("a", 3) for _ in range(8)]
    assert all(len(review) <= 6 and links[18] in review for review in reviews)
    assert {link.url for review in reviews for link in review} == {link.url for link in links}


def test_sums_add_up_in_their_own_ledger_and_outlive_the_process(store, frontier):
    frontier.increment_counters("one", {"a": 1, "b": 0.5})
    frontier.increment_counters("one", {"a": -3})
    frontier.increment_counters("two", {"c": 7})
    frontier = store.reopen_after_death()
    assert frontier.counters("one") == {"a": -2, "b": 0.5}
    assert frontier.counters("one", ["b", "c"]) == {"b": 0.5}
    assert frontier.counters("one", []) == {}


def test_a_host_has_as_many_leases_as_its_last_outcome_allowed(store, frontier):
    frontier.add([Link(f"http://a/{n}") for n in range(9)])
    frontier.finish(frontier.lease(), Outcome(State.FETCHED, concurrency=3, gap=5))
    leases = []
    for _ in range(3):
        leases.append(frontier.lease())
        assert frontier.lease() is None
        store.pass_time(5)
    assert [lease.others for lease in leases] == [0, 1, 2]
    assert frontier.lease() is None
    frontier.finish(leases[0], Outcome(State.FETCHED, wait=50, why="Retry-After", concurrency=1))
    frontier.finish(leases[1], Outcome(State.FETCHED, wait=1))
    frontier.finish(leases[2], Outcome(State.FETCHED, wait=1))
    assert frontier.longest_waits(1) == [("a", pytest.approx(50), "Retry-After")]
    store.pass_time(50)
    assert [bool(frontier.lease()) for _ in range(2)] == [True, False]


def test_a_link_that_is_put_back_can_go_behind_the_others(frontier):
    frontier.add([Link("http://a/1"), Link("http://a/2")])
    frontier.finish(frontier.lease(), Outcome(State.WAITING, priority=-1))
    assert drain(frontier) == ["http://a/2", "http://a/1"]


@pytest.mark.parametrize("seed", range(4))
def test_no_mix_of_hosts_and_addresses_exceeds_a_limit_or_strands_a_link(store, frontier, seed):
    rng, leases, fetched = random.Random(seed), [], set()
    frontier.address_concurrency = 3
    frontier.add([Link(f"http://{host}/{n}") for host in "abcdefgh" for n in range(12)])
    for _ in range(3000):
        if rng.random() < 0.6 and (lease := frontier.lease()):
            leases.append(lease)
            assert sum(other.host == lease.host for other in leases) == lease.others + 1 <= 2
            assert not lease.address or sum(other.address == lease.address for other in leases) <= 3
        elif leases and rng.random() < 0.5:
            lease = leases.pop(rng.randrange(len(leases)))
            waits = {name: rng.choice([0, 0, 2]) for name in ("wait", "address_wait", "gap")}
            address = rng.choice(["192.0.2.1"] * 5 + ["192.0.2.2", None])
            state = rng.choice([State.FETCHED, State.WAITING])
            frontier.finish(
                lease, Outcome(state, concurrency=rng.choice([1, 2, None]), address=address, **waits)
            )
            fetched |= {lease.key} if state is State.FETCHED else set()
        elif frontier.has_work():
            store.pass_time(1)
    assert (len(fetched), frontier.has_work()) == (96, False)


def test_a_clock_that_is_set_back_makes_no_host_wait_longer(store, frontier):
    frontier.add([Link("http://a/1"), Link("http://a/2")])
    frontier.finish(frontier.lease(), Outcome(State.FETCHED, wait=20))
    store.pass_time(-900)
    frontier = store.reopen_after_death()
    assert frontier.next_wake() == pytest.approx(20)
    store.pass_time(20)
    assert drain(frontier) == ["http://a/2"]


@pytest.mark.parametrize(("limit", "value"), [("max_pages", 1), ("wants_pages", False)])
def test_exempt_links_are_leased_when_no_page_is(frontier, limit, value):
    frontier.add([Link("http://a/first")])
    drain(frontier)
    setattr(frontier, limit, value)
    frontier.add(
        [Link("http://a/page", 5), Link("http://a/image", EXEMPT_PRIORITY), Link("http://b/page", 9)]
    )
    assert (frontier.has_work(), frontier.lease()) == (False, None)
    frontier.has_exempt_links = True
    assert frontier.has_work()
    assert drain(frontier) == ["http://a/image"]
    assert not frontier.has_work()


def test_a_workers_own_link_goes_to_it_alone_and_waits_while_it_is_away(redis):
    store = RedisStore(redis)
    one, two = store.open("one"), store.open("two")
    assert one.lease() is None
    one.add([Link(f"http://a/{n}", 5 - n, meta={PINNED_TO_WORKER: True}) for n in range(3)])
    two.add([Link("http://a/0", 0, meta={PINNED_TO_WORKER: True}), Link("http://b/anyone")])
    assert drain(two) == ["http://b/anyone"]
    lease = one.lease()
    assert (lease.link.url, two.lease()) == ("http://a/0", None)
    one.finish(lease, Outcome(State.FETCHED))
    assert two.lease() is None  # which hands the next one over

    one.client.ask("leave")
    assert drain(two) == ["http://a/0"]
    assert not two.has_work()
    assert drain(store.open("one")) == ["http://a/1", "http://a/2"]
    assert two.link_counts() == LinkCounts(0, 0, 5, 0)


@pytest.mark.parametrize("state", [State.FETCHED, State.NO_PAGE, State.FAILED])
def test_a_link_that_has_ended_is_requeued_as_a_new_arrival(frontier, state):
    links = [Link("http://a/ended", 2), Link("http://a/waiting")]
    frontier.add(links)
    frontier.finish(frontier.lease(), Outcome(state))
    before = frontier.arrivals()
    frontier.requeue(links, State.FETCHED if state is State.FAILED else State.FAILED)
    assert frontier.link_counts().waiting == 1
    frontier.requeue([*links, Link("http://a/unknown")], state)
    assert frontier.link_counts() == LinkCounts(2, 0, 0, 0)
    assert (before, frontier.lease().arrival) == (2, 2)


def test_a_new_run_ends_back_off_but_no_wait_that_a_host_asked_for(store, frontier):
    frontier.add([Link(f"http://{host}/") for host in "abcd"])
    waits = dict(zip("abcd", ["connection refused", *HOSTS_WISHES], strict=True))
    for lease in [frontier.lease() for _ in waits]:
        frontier.finish(lease, Outcome(State.WAITING, 900, waits[lease.host], host_failed=True))
    assert drain(store.reopen_after_death()) == ["http://a/"]


def test_the_latest_note_is_read_whatever_its_length(frontier):
    assert frontier.note("name") is None
    for number, value in enumerate(["short", "long" * 1000, "", "short again"]):
        frontier.add([Link(f"http://h{number}.test/")])
        frontier.finish(frontier.lease(), Outcome(State.FETCHED, notes={"name": value}))
        assert [frontier.note("name"), frontier.note("name")] == [value, value]
