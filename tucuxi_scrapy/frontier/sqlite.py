"""The frontier in a job's own database. Memory holds only the latest notes, and the job commits."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from tucuxi_scrapy.frontier.base import (
    EXEMPT_PRIORITY,
    HOSTS_WISHES,
    TALLIES,
    Evidence,
    Frontier,
    HostCounts,
    HostWait,
    Lease,
    Link,
    LinkCounts,
    Outcome,
    State,
    queue_of,
)
from tucuxi_scrapy.utils.clock import steady_clock

# SQLite uses a partial index only for a query that spells out its condition, so states are literals.
# A link's are those of `State`. A host is 0 asleep, 1 ready, 2 with all its leases out or 3 in line for
# its address. Its `best` is null with no work. An address's `turn` is the host that goes next.
SCHEMA = """
CREATE TABLE IF NOT EXISTS frontier (
    key TEXT PRIMARY KEY, url TEXT, host TEXT NOT NULL, state INT NOT NULL DEFAULT 0,
    priority REAL NOT NULL, arrival INT NOT NULL, depth INT NOT NULL, parent TEXT,
    attempts INT NOT NULL DEFAULT 0, evidence TEXT, meta TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting_links ON frontier (host, priority DESC, arrival) WHERE state = 0;
CREATE INDEX IF NOT EXISTS unfinished_links ON frontier (state) WHERE state IN (1, 5);

CREATE TABLE IF NOT EXISTS hosts (
    name TEXT PRIMARY KEY, state INT NOT NULL DEFAULT 0, best REAL, ready_at REAL NOT NULL,
    why TEXT NOT NULL DEFAULT '', favour REAL NOT NULL DEFAULT 0,
    silences INT NOT NULL DEFAULT 0, address TEXT,
    leases INT NOT NULL DEFAULT 0, concurrency INT NOT NULL DEFAULT 1, gap REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sleeping_hosts ON hosts (ready_at) WHERE state = 0 AND best IS NOT NULL;
CREATE INDEX IF NOT EXISTS ready_hosts ON hosts (best + favour DESC, ready_at) WHERE state = 1;
CREATE INDEX IF NOT EXISTS hosts_in_line ON hosts (address, ready_at) WHERE state = 3;
CREATE TABLE IF NOT EXISTS addresses (
    name TEXT PRIMARY KEY, turn TEXT, ready_at REAL, leases INT NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS journals (name TEXT, number INT, entry TEXT NOT NULL, PRIMARY KEY (name, number));
CREATE TABLE IF NOT EXISTS sums (ledger TEXT, key TEXT, value REAL, PRIMARY KEY (ledger, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tally (arrivals INT, waiting INT, leased INT, fetched INT, failed INT, clock REAL);
INSERT INTO tally SELECT 0, 0, 0, 0, 0, NULL WHERE NOT EXISTS (SELECT * FROM tally);
"""
BEST = "(SELECT priority FROM frontier WHERE host = name AND state = 0 ORDER BY priority DESC LIMIT 1)"
AMONG = "IN (SELECT value FROM json_each(?))"
LISTED_LINKS = "json_each(?) CROSS JOIN frontier ON frontier.key = value"  # IN would sort the keys first
CACHED_NOTES = 4096  # enough for the visits under way, each of which reads its host's several times
CACHED_NOTE_LENGTH = 1000


class SqliteFrontier(Frontier):
    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float] | None = None) -> None:
        self._db = db
        self._clock = clock or steady_clock()
        self._swept = ""  # the key at which the last review ended
        self._notes: dict[str, str | None] = {}
        db.executescript(SCHEMA)
        self._follow_clock()
        self._recover()
        self._end_back_off()

    def _end_back_off(self) -> None:
        self._db.execute(
            f"""UPDATE hosts SET silences = 0, why = '', ready_at = min(ready_at, ? + gap)
            WHERE why != '' AND why NOT {AMONG}""",
            [self.now(), json.dumps(HOSTS_WISHES)],
        )

    def _recover(self) -> None:
        """Requeues what the last run left leased or deferred."""
        run = self._db.execute
        [count] = run("SELECT count(*) FROM frontier WHERE state IN (1, 5)").fetchone()
        run("UPDATE tally SET waiting = waiting + ?1, failed = failed - (?1 - leased), leased = 0", [count])
        hosts = run("SELECT DISTINCT host FROM frontier WHERE state IN (1, 5)").fetchall()
        run("UPDATE frontier SET state = 0, attempts = 0 WHERE state IN (1, 5)")
        self._db.executemany(
            f"UPDATE hosts SET state = 0, silences = 0, leases = 0, best = {BEST} WHERE name = ?", hosts
        )
        run("UPDATE hosts SET state = 0 WHERE state = 3")
        run("UPDATE hosts SET concurrency = 1 WHERE concurrency > 1")  # this run's settings may differ
        run("UPDATE addresses SET turn = NULL, leases = 0 WHERE turn IS NOT NULL OR leases")

    def _follow_clock(self) -> None:
        """If the clock was set back since the last run, what is left of each wait stays the same."""
        [last] = self._db.execute("SELECT ifnull(clock, 0) FROM tally").fetchone()
        if (step := last - self.now()) > 0:
            for table in ("hosts", "addresses"):
                self._db.execute(f"UPDATE {table} SET ready_at = ready_at - ?", [step])
            self._db.execute("UPDATE tally SET clock = clock - ?", [step])

    def add(self, links: Sequence[Link]) -> int:
        if not links:
            return 0
        by_key = {link.key or link.url: link for link in links}
        known = self._db.execute(f"SELECT value FROM {LISTED_LINKS}", [_dump_quickly([*by_key])])
        queued = {key: by_key.pop(key) for (key,) in known.fetchall()}
        self._insert(by_key)
        self._revise({key: link for key, link in queued.items() if link.evidence is not None})
        return len(by_key)

    def _insert(self, links: dict[str, Link]) -> None:
        if not links:
            return
        rows, best = [], dict[str, float]()
        for arrival, (key, link) in enumerate(links.items(), self.arrivals()):
            url, priority, depth, parent, evidence, meta, _ = link
            host = queue_of(url)
            if host not in best or priority > best[host]:
                best[host] = priority
            noted = "" if evidence is None else _dump_quickly(evidence)
            extra = "" if meta is None else json.dumps(meta, separators=(",", ":"))
            rows.append((key, url, host, priority, arrival, depth, parent or "", noted, extra))
        self._db.executemany(  # Python binds a None several times more slowly than a string
            """INSERT INTO frontier VALUES
            (?1, nullif(?2, ?1), ?3, 0, ?4, ?5, ?6, nullif(?7, ''), 0, nullif(?8, ''), nullif(?9, ''))""",
            rows,
        )
        now = self.now()
        self._db.executemany(
            """INSERT INTO hosts (name, best, ready_at) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET best = excluded.best WHERE best IS NULL OR best < excluded.best""",
            [(host, priority, now) for host, priority in best.items()],
        )
        self._db.execute(
            "UPDATE tally SET arrivals = arrivals + ?1, waiting = waiting + ?1, clock = ?2", [len(rows), now]
        )

    def _revise(self, links: dict[str, Link]) -> None:
        if not links:
            return
        self._db.executemany(
            """UPDATE frontier SET priority = ?, evidence = ?
            WHERE key = ? AND state = 0 AND evidence IS NOT NULL""",
            [(link.priority, _dump_quickly(link.evidence), key) for key, link in links.items()],
        )
        hosts = {(queue_of(link.url),) for link in links.values()}
        self._db.executemany(f"UPDATE hosts SET best = {BEST} WHERE name = ?", hosts)

    def requeue(self, links: Sequence[Link], ended_as: State) -> None:
        by_key = {link.key or link.url: link for link in links}
        ended = self._db.execute(
            f"DELETE FROM frontier WHERE state = {ended_as:d} AND key {AMONG} RETURNING key, depth, parent",
            [json.dumps([*by_key])],
        ).fetchall()
        if tally := TALLIES.get(ended_as):
            self._db.execute(f"UPDATE tally SET {tally} = {tally} - ?", [len(ended)])
        self._insert({key: by_key[key]._replace(depth=depth, parent=parent) for key, depth, parent in ended})

    def arrivals(self) -> int:
        return int(self._db.execute("SELECT arrivals FROM tally").fetchone()[0])

    def evidence(self, urls: Iterable[str]) -> dict[str, Evidence | None]:
        query = f"SELECT value, iif(state = 0, evidence, NULL) FROM {LISTED_LINKS}"
        return {key: _load_evidence(text) for key, text in self._db.execute(query, [_dump_quickly([*urls])])}

    def review(self, host: str, count: int) -> list[Link]:
        select = "SELECT key, url, priority, depth, parent, iif(state = 0, evidence, NULL) FROM frontier"
        best = self._db.execute(
            f"{select} WHERE host = ? AND state = 0 ORDER BY priority DESC, arrival LIMIT ?", [host, count]
        ).fetchall()
        swept = self._db.execute(
            f"{select} WHERE key > ? ORDER BY key LIMIT ?", [self._swept, count]
        ).fetchall()
        self._swept = swept[-1][0] if len(swept) == count else ""
        return [
            Link(url or key, priority, depth, parent, _load_evidence(evidence), key=url and key)
            for key, url, priority, depth, parent, evidence in dict.fromkeys(best + swept)
            if evidence is not None
        ]

    def withdraw(self) -> list[Link]:
        """Takes out the links that a strategy ranked, and forgets what it learned."""
        run, ranked = self._db.execute, "FROM frontier WHERE state = 0 AND evidence IS NOT NULL"
        rows = run(f"SELECT key, url, priority, depth, parent, meta {ranked} ORDER BY arrival").fetchall()
        run(f"DELETE {ranked}")
        run("DELETE FROM sums")
        run(f"UPDATE hosts SET state = 0, favour = 0, best = {BEST}")
        run("UPDATE tally SET waiting = waiting - ?", [len(rows)])
        return [
            Link(url or key, priority, depth, parent, None, _load(meta), url and key)
            for key, url, priority, depth, parent, meta in rows
        ]

    def set_host_priority(self, host: str, amount: float) -> None:
        self._db.execute("UPDATE hosts SET favour = ? WHERE name = ?", [amount, host])

    def lease(self) -> Lease | None:
        run = self._db.execute
        is_full = self._is_full()
        if is_full and not self.has_exempt_links:
            return None
        if (ready := self._best_host(EXEMPT_PRIORITY if is_full else -math.inf)) is None:
            return None
        host, failures, address, others, concurrency = ready
        key, url, priority, depth, parent, evidence, meta, attempts, arrival = run(
            """SELECT key, url, priority, depth, parent, evidence, meta, attempts, arrival FROM frontier
            WHERE host = ? AND state = 0 ORDER BY priority DESC, arrival LIMIT 1""",
            [host],
        ).fetchone()
        run("UPDATE frontier SET state = 1 WHERE key = ?", [key])
        run("UPDATE hosts SET state = 2, leases = leases + 1 WHERE name = ?", [host])
        if others + 1 < concurrency:
            run(
                f"UPDATE hosts SET state = 0, best = {BEST}, ready_at = ? + gap WHERE name = ?",
                [self.now(), host],
            )
        run("UPDATE tally SET waiting = waiting - 1, leased = leased + 1")
        link = Link(url or key, priority, depth, parent, _load_evidence(evidence), _load(meta), url and key)
        return Lease(link, key, host, attempts, failures, address, others=others, arrival=arrival)

    def _is_full(self) -> bool:
        if not self.wants_pages or self.max_pages is None:
            return not self.wants_pages
        counts = self.link_counts()
        return counts.fetched + counts.leased >= self.max_pages

    def _best_host(self, least: float) -> tuple[str, int, str | None, int, int] | None:
        run, now = self._db.execute, self.now()
        run("UPDATE hosts SET state = 1 WHERE state = 0 AND best IS NOT NULL AND ready_at <= ?", [now])
        query = """SELECT name, silences, address, leases, concurrency, best FROM hosts
            WHERE state = 1 ORDER BY best + favour DESC, ready_at LIMIT 1"""
        while (ready := run(query).fetchone()) and ready[-1] >= least:
            host, failures, address, leases, concurrency, _ = ready
            if address is None or self._take_turn(host, address, concurrency, now):
                return host, failures, address, leases, concurrency
        return None

    def _take_turn(self, host: str, address: str, concurrency: int, now: float) -> bool:
        """Otherwise the host gets in line or, if it is first, sleeps until the address is ready."""
        run, most = self._db.execute, max(self.address_concurrency, concurrency)
        run("INSERT OR IGNORE INTO addresses (name, ready_at) VALUES (?, 0)", [address])
        turn, ready_at, leases = run(
            "SELECT turn, ready_at, leases FROM addresses WHERE name = ?", [address]
        ).fetchone()
        if turn not in (None, host) or leases >= most:
            run("UPDATE hosts SET state = 3 WHERE name = ?", [host])
            run("UPDATE addresses SET turn = nullif(turn, ?) WHERE name = ?", [host, address])
            return False
        if ready_at > now:
            run("UPDATE hosts SET state = 0, ready_at = ? WHERE name = ?", [ready_at, host])
            run("UPDATE addresses SET turn = ? WHERE name = ?", [host, address])
            return False
        run("UPDATE addresses SET turn = NULL, leases = leases + 1 WHERE name = ?", [address])
        if leases + 1 < most:
            self._pass_turn(address)
        return True

    def _pass_turn(self, address: str) -> None:
        """To the first in line, unless a host has it already."""
        run = self._db.execute
        query = """SELECT name FROM hosts WHERE state = 3 AND address = ?1
            AND (SELECT turn FROM addresses WHERE name = ?1) IS NULL ORDER BY ready_at LIMIT 1"""
        if first := run(query, [address]).fetchone():
            run("UPDATE hosts SET state = 0 WHERE name = ?", first)
            run("UPDATE addresses SET turn = ? WHERE name = ?", [*first, address])

    def finish(self, lease: Lease, outcome: Outcome) -> None:
        self._update_link(lease, outcome)
        self.add(outcome.links)
        if outcome.notes:
            self._db.executemany("REPLACE INTO notes VALUES (?, ?)", outcome.notes.items())
            for name, value in outcome.notes.items():
                self._cache_note(name, value)
        self._release_host(lease, outcome)

    def _update_link(self, lease: Lease, outcome: Outcome) -> None:
        run, state = self._db.execute, outcome.state
        if state is State.FORGOTTEN:
            run("DELETE FROM frontier WHERE key = ?", [lease.key])
        elif state in (State.WAITING, State.DEFERRED):
            run(
                "UPDATE frontier SET state = ?, attempts = ?, priority = ifnull(?, priority) WHERE key = ?",
                [state, lease.attempts + outcome.attempted, outcome.priority, lease.key],
            )
        else:
            run(
                "UPDATE frontier SET state = ?, evidence = NULL, meta = NULL WHERE key = ?",
                [state, lease.key],
            )
        run(
            """UPDATE tally SET leased = leased - 1, clock = ?,
            waiting = waiting + ?, fetched = fetched + ?, failed = failed + ?""",
            [
                self.now(),
                state is State.WAITING,
                state is State.FETCHED,
                state in (State.FAILED, State.DEFERRED),
            ],
        )

    def _release_host(self, lease: Lease, outcome: Outcome) -> None:
        run, now = self._db.execute, self.now()
        run(
            f"""UPDATE hosts SET state = iif(leases > ifnull(:concurrency, concurrency), 2, 0), best = {BEST},
            leases = leases - 1, concurrency = ifnull(:concurrency, concurrency), gap = ifnull(:gap, gap),
            ready_at = max(ready_at, :ready_at), why = iif(ready_at > :ready_at, why, :why),
            silences = :failures, address = ifnull(:address, address) WHERE name = :host""",
            {
                "host": lease.host,
                "concurrency": outcome.concurrency,
                "gap": outcome.gap,
                "ready_at": now + outcome.wait,
                "why": outcome.why,
                "failures": lease.host_failures_after(outcome),
                "address": outcome.address,
            },
        )
        if lease.address:
            run(
                """UPDATE addresses SET leases = leases - 1, ready_at = max(ready_at, ?),
                turn = nullif(turn, ?) WHERE name = ?""",
                [now + outcome.address_wait, lease.host, lease.address],
            )
            self._pass_turn(lease.address)

    def is_exempt_link_waiting(self) -> bool:
        query = "SELECT 1 FROM hosts WHERE best >= ? AND state != 2"
        return bool(self._db.execute(query, [EXEMPT_PRIORITY]).fetchone())

    def next_wake(self) -> float | None:
        query = "SELECT ready_at FROM hosts WHERE state = 0 AND best IS NOT NULL ORDER BY ready_at LIMIT 1"
        first = self._db.execute(query).fetchone()
        return None if first is None else max(0.0, float(first[0]) - self.now())

    def link_counts(self) -> LinkCounts:
        return LinkCounts(*self._db.execute("SELECT waiting, leased, fetched, failed FROM tally").fetchone())

    def hosts(self) -> HostCounts:
        def count(condition: str, *values: float) -> int:
            return int(
                self._db.execute(f"SELECT count(*) FROM hosts WHERE {condition}", values).fetchone()[0]
            )

        asleep = "state = 0 AND best IS NOT NULL"
        due = count(f"{asleep} AND ready_at <= ?", self.now())
        ready = count("+state = 1")  # the + rules out the index, through which a million take seconds
        return HostCounts(ready + due, count(asleep) - due + count("state = 3"), self.link_counts().leased)

    def longest_waits(self, count: int) -> list[HostWait]:
        query = """SELECT name, ready_at - ?1, why FROM hosts
            WHERE state = 0 AND best IS NOT NULL AND ready_at > ?1 ORDER BY ready_at DESC LIMIT ?2"""
        return [HostWait(*row) for row in self._db.execute(query, [self.now(), count])]

    def note(self, name: str) -> str | None:
        if name in self._notes:
            return self._notes[name]
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        self._cache_note(name, value := None if row is None else str(row[0]))
        return value

    def _cache_note(self, name: str, value: str | None) -> None:
        if len(self._notes) >= CACHED_NOTES:
            self._notes.clear()
        if len(value or "") <= CACHED_NOTE_LENGTH:
            self._notes[name] = value
        else:
            self._notes.pop(name, None)

    def append_log(self, log: str, entry: str) -> None:
        self._db.execute(
            "INSERT INTO journals SELECT ?1, coalesce(max(number) + 1, 0), ?2 FROM journals WHERE name = ?1",
            [log, entry],
        )

    def read_log(self, log: str, start: int = 0, count: int | None = None) -> list[str]:
        query = "SELECT entry FROM journals WHERE name = ? AND number >= ? ORDER BY number LIMIT ?"
        return [entry for (entry,) in self._db.execute(query, [log, start, count or -1])]

    def increment_counters(self, group: str, amounts: Mapping[str, float]) -> None:
        self._db.executemany(
            "INSERT INTO sums VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value",
            [(group, key, amount) for key, amount in amounts.items()],
        )

    def counters(self, group: str, keys: Iterable[str] | None = None) -> dict[str, float]:
        if keys is None:
            return dict(self._db.execute("SELECT key, value FROM sums WHERE ledger = ?", [group]))
        query = """SELECT sums.key, sums.value FROM json_each(?) AS wanted
            CROSS JOIN sums ON ledger = ? AND sums.key = wanted.value"""
        return dict(self._db.execute(query, [json.dumps([*keys]), group]))

    def now(self) -> float:
        return self._clock()


def _dump_quickly(value: object) -> str:
    """For what every link of every page has. It is several times quicker than `json`."""
    return to_json(value).decode()


def _load_evidence(text: str | None) -> Any:
    return None if text is None else from_json(text)


def _load(text: str | None) -> Any:
    return None if text is None else json.loads(text)
