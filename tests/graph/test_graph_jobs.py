"""From jobs to graphs, tables and files."""

import errno
import gzip
import hashlib
import json
import os
import random
import re
import threading
from pathlib import Path

import networkx as nx
import pyarrow.csv
import pyarrow.parquet
import pytest
from harness import TUCUXI, Reply, page, redirect, robots
from warcio import ArchiveIterator

from tucuxi_scrapy.console import background, lists
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.graph import figures, formats, loading, numbering, scratch
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.export import job_tables, writing
from tucuxi_scrapy.operations.export.archives import write_warc
from tucuxi_scrapy.operations.export.selection import ExportOptions
from tucuxi_scrapy.operations.views import host_links
from tucuxi_scrapy.tables import parts
from tucuxi_scrapy.tables.arrow import column_batches
from tucuxi_scrapy.tables.browsing import TableOptions

A, A2, B, SM = "http://a-1.it/", "http://a-1.it/?x=1&y=2", "http://b.it:81/", "http://c.sm/"
ABROAD, OLD, NEVER = "http://x.items.com/", "http://old.com/", "http://never.it/"
LINKS = {ABROAD: [A, "http://z.it/"], A: [A, A2, OLD, B, NEVER, ABROAD], A2: [B], B: [A, SM], SM: []}
EDGES = {(A, A2), (A, B), (A2, B), (B, A)}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (numbering, loading, formats):
        monkeypatch.setattr(module, "BATCH", 3)
    monkeypatch.setattr(job_tables, "EDGES_AT_ONCE", 2)
    monkeypatch.setattr(parts, "PART_ROWS", 5)


@pytest.fixture
def job(tmp_path):
    def write(links=LINKS, moves=None, name="job", noindex=(), scores=None, columns=None, **facts):
        writer = JobWriter(tmp_path / name)
        row = dict.fromkeys(("title", "content_type", "language", "parent"))
        row |= {"status": 200, "depth": 0, "fetched_at": "", "concepts": []}
        writer.set_seed_batches("given", filter(None, [facts.get("seeds", {}).pop("urls", [])]))
        for url, targets in links.items():
            if url not in noindex:
                writer.add_page(
                    row | {"url": url, "score": (scores or {}).get(url)} | (columns or {}).get(url, {})
                )
            writer.add_links(url, targets)
        for move in ({OLD: B} if moves is None else moves).items():
            writer.add_redirect(*move)
        writer.fix_facts(facts)
        writer.commit()
        writer.close()
        return writer.folder

    return write


def load(*folders, **options):
    with Jobs(folders) as jobs:
        return loading.load(jobs, **options)


def edges(graph):
    names, links = graph.names.tolist(), graph.links.matrix().tocoo()
    return {(names[s], names[t]): w for s, t, w in zip(links.row, links.col, links.data, strict=True)}


@pytest.mark.parametrize("seed", range(10))
def test_random_jobs_load_as_sets_would_have_it(job, seed):
    chance = random.Random(seed)
    urls = [f"http://h{n % 5}.it/{n}" for n in range(40)]
    links = {url: chance.choices(urls, k=chance.randrange(6)) for url in urls[:20]}
    moves = {url: chance.choice(urls) for url in urls[17:35]}  # with chains, loops and fetched sources

    def end(url):
        for _ in urls:
            url = url if url in links else moves.get(url, url)
        return url

    rows = list(links.items())
    graph = load(job(dict(rows[:13]), moves), job(dict(rows[8:]), {}, "other"))
    assert sorted(graph.names.tolist()) == sorted(links)
    assert edges(graph) == {(s, t): 1 for s in links for t in map(end, links[s]) if t in links and t != s}


@pytest.mark.parametrize(
    ("facts", "within", "nodes"),
    [
        ({}, None, {A, A2, B, SM, ABROAD}),
        ({"arguments": {"scope": "it"}, "seeds": {"accept": [["sm", None]]}}, None, {A, A2, B}),
        ({"seeds": {"accept": [["it", None], ["items.com", None]]}}, None, {A, A2, B}),
        ({"seeds": {"accept": [["items.com", None]]}}, None, {A, A2, B, SM, ABROAD}),
        ({"arguments": {"scope": "it"}}, ".SM, b.it", {B, SM}),
        ({"arguments": {"scope": "it"}}, "all", {A, A2, B, SM, ABROAD}),
    ],
)
def test_the_graph_keeps_to_its_domains(job, facts, within, nodes):
    assert set(load(job(**facts), within=within).names.tolist()) == nodes


def test_counts_hosts_and_unfetched_targets(job):
    folder = job(arguments={"scope": "it"})
    assert load(folder).counts == {
        "pages_processed": 5,
        "links_written": 4,
        "urls_dropped": 2,
        "files_dropped": 0,
        "links_dropped": 7,
    }
    assert edges(load(folder, hosts=True)) == {("a-1.it", "b.it:81"): 2, ("b.it:81", "a-1.it"): 1}
    wide = load(folder, unfetched=True)
    assert set(edges(wide)) == EDGES | {(A, NEVER)}
    assert dict(zip(wide.names.tolist(), wide.fetched, strict=True)) == {A: 1, A2: 1, B: 1, NEVER: 0}


@pytest.mark.parametrize("hosts", [False, True])
@pytest.mark.parametrize("extension", [".tsv", ".txt", ".parquet", ".graphml"])
def test_networkx_loads_the_exports(job, tmp_path, extension, hosts):
    def rows(path):
        if extension == ".parquet":
            return pyarrow.parquet.read_table(path).to_pylist()
        return pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter="\t")).to_pylist()

    graph = load(job(), hosts=hosts)
    path, *beside = formats.write_graph(graph, tmp_path / f"web{extension}")
    if extension == ".graphml":
        read = nx.read_graphml(path)
    elif extension == ".txt":
        read = nx.read_edgelist(path, create_using=nx.DiGraph, nodetype=int, data=[("weight", int)])
    else:
        read = nx.DiGraph((row.pop("source"), row.pop("target"), row) for row in rows(path))
    for nodes in beside:
        read.add_nodes_from((row["id"], row) for row in rows(nodes))
    read = nx.relabel_nodes(read, dict(read.nodes("host" if hosts else "url")))
    assert {(s, t): weight for s, t, weight in read.edges.data("weight", 1)} == edges(graph)
    assert dict(read.nodes("pagerank")) == pytest.approx(nx.pagerank(read), abs=1e-5)


@pytest.mark.parametrize("table", writing.PARTITIONED)
@pytest.mark.parametrize("links", [{}, {SM: [], **LINKS, NEVER: [], OLD: [A, f'{A}"é%s']}])
def test_parquet_in_parts_or_in_one_file_has_the_tables_rows(job, tmp_path, table, links):
    folders, folder = [job(links, {})], tmp_path / "out" / table
    writing.export(folders, table, tmp_path / "rows.json")
    rows = json.loads((tmp_path / "rows.json").read_text())
    assert writing.export(folders, table, tmp_path / "one.parquet").number == len(rows)
    assert writing.export(folders, table, tmp_path / "rows.jsonl").number == len(rows)
    assert list(map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())) == rows
    assert writing.export_parts(folders, table, folder).number == len(rows)
    assert (len(list(folder.iterdir())) > 1) == bool(links)
    for path in (tmp_path / "one.parquet", folder):
        assert pyarrow.parquet.read_table(path).to_pylist() == rows


def test_parts_replace_earlier_parts_whole_and_nothing_else(job, tmp_path):
    def failing():
        yield from column_batches([{"source": [A] * 9}], {"source": str})
        raise KeyboardInterrupt

    folder = tmp_path / "out" / "edges"
    writing.export_parts([job()], "edges", folder)
    with pytest.raises(KeyboardInterrupt), parts.replacing_parts(failing(), folder, "edges"):
        pass
    with pytest.raises(InputError, match="not `nodes`, such as edges-"):
        writing.export_parts([tmp_path / "job"], "nodes", folder)
    assert pyarrow.parquet.read_table(folder).num_rows == 11
    writing.export_parts([job({A: [B]}, name="small")], "edges", folder, ExportOptions(columns=("target",)))
    assert pyarrow.parquet.read_table(folder).to_pylist() == [{"target": B}]
    assert list(folder.parent.iterdir()) == [folder]
    (folder / "notes.txt").write_text("mine")
    for taken in (folder, folder / "notes.txt"):
        with pytest.raises(InputError, match="name a new"):
            writing.export_parts([tmp_path / "job"], "edges", taken)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("hosts", [False, True])
@pytest.mark.parametrize("links", [{}, LINKS])
def test_the_graphs_folders_join_exactly(job, tmp_path, links, hosts):
    folder = job(links)
    graph = load(folder, hosts=hosts)
    written = formats.write_graph_parts(graph, tmp_path / "graph")
    pairs, nodes = (pyarrow.parquet.read_table(path).to_pylist() for path in written)
    names = {row["id"]: row["host" if hosts else "url"] for row in nodes}
    assert {(names[r["source"]], names[r["target"]]): r.get("weight", 1) for r in pairs} == edges(graph)
    assert all(node["in_degree"] == sum(r["target"] == node["id"] for r in pairs) for node in nodes)
    with pytest.raises(InputError, match="name a new"):
        formats.write_graph_parts(load(folder, hosts=not hosts), tmp_path / "graph")


def test_neither_of_the_graphs_folders_is_replaced_alone(job, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    links, _ = formats.write_graph_parts(load(job()), tmp_path / "graph")
    before = pyarrow.parquet.read_table(links)
    monkeypatch.setattr(formats, "column_batches", interrupted)
    with pytest.raises(KeyboardInterrupt):
        formats.write_graph_parts(load(job({A: []}, name="small")), tmp_path / "graph")
    assert pyarrow.parquet.read_table(links) == before


@pytest.mark.parametrize("unfetched", [False, True])
def test_a_file_that_is_no_document_is_a_node_only_if_it_is_linked(job, unfetched):
    kinds = ["text/css", "text/javascript", "application/rss+xml", "application/gzip", "application/pdf"]
    columns = {f"http://cdn.it/{kind}": {"content_type": kind} for kind in kinds}
    _, _, feed, _, pdf = columns
    folder = job({A: [OLD]} | {url: [] for url in columns}, {OLD: feed}, columns=columns)
    graph = load(folder, unfetched=unfetched)
    assert set(graph.names.tolist()) == {A, feed, pdf}
    assert (graph.counts["files_dropped"], graph.counts["urls_dropped"]) == (3, 0)
    assert load(folder, hosts=True).fetched.tolist() == [1, 2]


def test_the_graph_of_hosts_accounts_for_every_link(job):
    counts = load(job(arguments={"scope": "it"}), hosts=True).counts
    assert [counts[f"links_{fate}"] for fate in ("between_hosts", "within_hosts", "dropped")] == [3, 1, 7]


def test_pages_that_no_seed_leads_to_have_a_row(job):
    with Jobs([job({A: [], B: [], SM: []}, columns={B: {"parent": A}}, seeds={"urls": [A]})]) as jobs:
        rows = figures.seeds(jobs).rows
    assert rows == [{"seed": A, "pages": 2, "hosts": 2}, {"seed": None, "pages": 1, "hosts": 1}]


@pytest.mark.parametrize(("table", "instead"), [("sites", "hosts"), ("ranks", "nodes")])
def test_a_table_that_needs_scores_names_one_that_does_not(job, tmp_path, table, instead):
    with pytest.raises(InputError, match=f"export the table `{instead}`"):
        writing.export([job()], table, tmp_path / "rows.csv")


def test_a_resumed_national_crawl_accounts_for_every_seed_and_page(web, tucuxi):
    sitemap = "<urlset><url><loc>http://a.it/moved</loc></url></urlset>"
    web.pages = {
        "http://shut.it/": page("/about", head='<meta name="robots" content="noindex, nofollow">'),
        "http://a.it/robots.txt": robots("Sitemap: http://a.it/map.xml"),
        "http://a.it/map.xml": Reply(sitemap, headers={"Content-Type": "application/xml"}),
        "http://a.it/moved": redirect("/listed"),
        "http://a.it/listed": page(),
        "http://a.it/": page("/b", head='<link rel="stylesheet" href="/a.css">'),
        "http://a.it/b": page("/"),
        "http://a.it/a.css": Reply("p {}", headers={"Content-Type": "text/css"}),
    }
    for _ in range(2):
        summary = tucuxi.crawl("http://a.it/ http://shut.it/", spider="national", contact="me@example.org")
    tucuxi.run("report", "job", "-o", "report.html")
    report = (tucuxi.folder / "report.html").read_text("utf-8")
    for text in (summary.stderr, tucuxi.run("status", "job").stdout, report):
        assert "The seed http://shut.it/ said noindex and nofollow." in text
    assert "it says noindex and nofollow" in tucuxi.run("why", "job", "http://shut.it/").stdout
    assert (
        "shut.it/ links to it, but says nofollow" in tucuxi.run("why", "job", "http://shut.it/about").stdout
    )
    assert [(row["seed"], row["pages"]) for row in tucuxi.export("seeds")] == [
        ("http://a.it/", 3),
        ("http://shut.it/", 0),
    ]
    assert "Unlinked files dropped: 2." in tucuxi.run("graph", "job", "--folder", "graph").stderr
    radii = dict(re.findall(r'data-part="(\w+)"[^>]* r="([\d.]+)"', report))
    shares = {part: (float(radius) / 60) ** 2 for part, radius in radii.items() if float(radius)}
    assert shares == pytest.approx({"core": 2 / 3, "disconnected": 1 / 3}, abs=0.01)


def test_ranks_sites_and_seeds_leave_out_the_files_that_the_graph_does(web, tucuxi):
    head = '<link rel="stylesheet" href="/a.css"><script src="http://cdn.it/a.js"></script>'
    web.pages = {
        A: page("/birds.json", head=head, text="A bird on its nest"),
        f"{A}birds.json": Reply("[]", headers={"Content-Type": "application/json"}),
        f"{A}a.css": Reply("p {}", headers={"Content-Type": "text/css"}),
        "http://cdn.it/a.js": Reply("let bird;", headers={"Content-Type": "text/javascript"}),
    }
    tucuxi.crawl(A, spider="national", scope="it", content="true")
    tucuxi.run("rescore", "job", "bird,nest", "-a", "measure=cohesion")
    assert tucuxi.urls() == sorted(web.pages)
    ranks = {row["url"]: row["global_score"] for row in tucuxi.export("ranks")}
    assert set(ranks) == {row["url"] for row in tucuxi.export("nodes")} == {A, f"{A}birds.json"}
    assert [(row["pages"], row["hosts"]) for row in tucuxi.export("seeds")] == [(2, 1)]
    [site] = tucuxi.export("sites")
    assert (site["site"], site["pages"]) == ("a-1.it", 2)
    assert site["score"] == pytest.approx((ranks[A] + ranks[f"{A}birds.json"] / 2) / 1.5, abs=1e-5)


def test_a_refresh_keeps_the_record_of_robots_tags_current(web, tucuxi):
    def said(tags, **arguments):
        web.pages = {A: page(text=tags, head=f'<meta name="robots" content="{tags}">'), SM: page()}
        tucuxi.crawl(f"{A} {SM}", spider="national", contact="me@example.org", **arguments)
        with Jobs([tucuxi.folder / "job"]) as jobs:
            return jobs.jobs[0].count_directives()

    assert said("nofollow") == (0, 1)
    assert said("noindex", refresh="all") == (1, 0)
    assert said("all", refresh="all") == (0, 0)


def test_the_md5_format(job, tmp_path):
    path, listing = formats.write_graph(load(job(), within="it", unfetched=True), tmp_path / "web.md5")
    urls = {int(line[:32], 16): line[33:] for line in listing.read_text().splitlines()}
    assert urls == {int(hashlib.md5(u.encode()).hexdigest(), 16) % 2**127: u for u in (A, A2, B, NEVER)}
    data, read = path.read_bytes(), {}
    for start in range(0, len(data), 16):
        is_parent, code = divmod(int.from_bytes(data[start : start + 16]), 2**127)
        if is_parent:
            children = read[urls[code]] = set()
        else:
            children.add(urls[code])
    assert read == {A: {A2, B, NEVER}, A2: {B}, B: {A}}


@pytest.mark.parametrize("hosts", [False, True])
@pytest.mark.parametrize("links", [{}, {A: []}])
def test_graphs_without_links(job, tmp_path, links, hosts):
    folder = job(links, {}, seeds={"urls": [A]})
    graph = load(folder, hosts=hosts)
    summary = json.loads(json.dumps(figures.Nodes(graph).summary()))
    assert summary["bow_tie"]["disconnected"] == len(summary["top"]) == len(links)
    for extension in formats.WRITERS:
        assert all(map(Path.exists, formats.write_graph(graph, tmp_path / f"web{extension}")))
    with Jobs([folder]) as jobs:
        assert figures.seeds(jobs).rows == [{"seed": A, "pages": len(links), "hosts": len(links)}]


def test_seeds_are_credited_through_redirects_and_pages_that_do_not_count(job):
    facts = {"arguments": {"scope": "it"}, "seeds": {"urls": [NEVER, ABROAD, OLD, B]}, "threshold": 0.5}
    links = LINKS | {B: [SM], SM: [A]}
    with Jobs([job(links, noindex=[ABROAD], scores={A: 0.1, A2: 0.9, B: 0.2}, **facts)]) as jobs:
        rows = [tuple(row.values()) for row in figures.seeds(jobs).rows]
    assert rows == [(ABROAD, 1, 2, 1), (OLD, 0, 1, 1), (NEVER, 0, 0, 0), (B, 0, 0, 0)]


def test_the_graph_of_hosts_is_kept_until_the_job_changes(job, monkeypatch):
    def pages_in(graph_of):
        with Jobs([folder]) as jobs:
            graph = graph_of(jobs)
            return graph.page_summary.get("pages_processed"), graph.is_current(jobs)

    monkeypatch.setattr(host_links, "SLOW_PAGES", 1)
    folder = job()
    assert pages_in(host_links.HostGraph) == (None, False)
    assert len(host_links.graph_for_server(folder).hosts()) == 4
    assert pages_in(host_links.HostGraph) == (5, True)
    with Jobs([folder]) as jobs:
        earlier = host_links.HostGraph(jobs)
    job({NEVER: [B]})
    with JobWriter(folder):
        assert pages_in(host_links.recent_graph) == (5, False)
    assert pages_in(host_links.recent_graph) == (6, True)
    assert earlier.links_of("b.it:81") == ("b.it:81", 1, [("a-1.it", 2)], [("a-1.it", 1), ("c.sm", 1)])
    with Jobs([folder, job({OLD: [B]}, name="other")]) as jobs:
        sources = host_links.current_graph(jobs).links_of("b.it:81").sources
    assert sources == [("a-1.it", 2), ("never.it", 1), ("old.com", 1)]
    assert pages_in(host_links.HostGraph) == (6, True)


def test_the_console_shows_a_large_jobs_old_graph_until_the_new_one_is_ready(job, monkeypatch):
    def shown():
        with Jobs([folder]) as jobs:
            hosts, table = lists._latest_graph(jobs)
            return table.find(TableOptions()).total, hosts.is_current(jobs)

    def held_up(folder):
        may_go_on.wait(60)
        return host_links._updated(folder)

    folder, may_go_on = job(), threading.Event()
    monkeypatch.setattr(background, "WAIT_SECONDS", 60)
    assert shown() == (4, True)
    monkeypatch.setattr(host_links, "SLOW_PAGES", 1)
    monkeypatch.setattr(host_links, "graph_for_server", held_up)
    job({NEVER: [B]})
    assert shown() == (4, False)
    may_go_on.set()
    with Jobs([folder]) as jobs:
        background.cached_result(lists._updated_graph, jobs.jobs[0])
    assert shown() == (5, True)


def test_temporary_files_avoid_a_job_that_is_read_only(job, tmp_path, monkeypatch):
    folder = job()
    assert load(folder).links.folder == folder
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(os, "access", lambda path, mode: path != folder)
    with Jobs([folder]) as jobs:
        assert loading.load(jobs).links.folder == tmp_path
        assert len(host_links.current_graph(jobs).hosts()) == 4
    assert not (folder / "derived").exists()


def test_refusals(job, tmp_path):
    folder = job()
    with pytest.raises(InputError, match="not a domain"):
        load(folder, within="a.it/news")
    with pytest.raises(InputError, match=r"\.graphml"):
        formats.writer_for(Path("web.xls"))
    with Jobs([folder]) as jobs:
        for name, advice in (("x.warc", "content=true"), ("x.csv", r"\.warc\.gz")):
            with pytest.raises(InputError, match=advice):
                write_warc(jobs, tmp_path / name, ExportOptions())
            assert not (tmp_path / name).exists()


def test_a_crawl_gives_its_graph_and_its_archive(web, tucuxi):
    body = "<title>Città</title><a href='/old'>b</a>".encode()
    packed = gzip.compress(body)
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "key=secret", "X-Place": "Forlì"}
    web.pages = {
        "http://list.com/": page("http://a.it/"),
        "http://a.it/": Reply(packed, headers=headers),
        "http://a.it/old": redirect("http://b.it/"),
        "http://b.it/": page("http://a.it/"),
    }
    (tucuxi.folder / "seeds.txt").write_text("http://list.com/\n+http://(it,\n")
    tucuxi.crawl("seeds.txt", spider="national", contact="me@example.org", content="true")
    summary = tucuxi.run("graph", "job").stdout
    assert "Pages processed: 3. Links written: 2. URLs dropped: 1" in summary
    assert "0.500000  http://b.it/" in summary
    assert tucuxi.export("seeds") == [{"seed": "http://list.com/", "pages": 2, "hosts": 2}]
    tucuxi.run("export", "job", "job", "warc", "-o", "x.warc.gz")
    assert (
        tucuxi.run("check", "-v", "x.warc.gz", program=TUCUXI.with_name("warcio")).stdout.count("pass") == 4
    )
    with (tucuxi.folder / "x.warc.gz").open("rb") as file:
        records = {
            record.rec_headers["WARC-Target-URI"]: (record.http_headers, record.raw_stream.read())
            for record in ArchiveIterator(file)
        }
    stored, payload = records["http://a.it/"]
    assert (payload, stored["Content-Length"]) == (body, str(len(body)))
    assert stored["Content-Encoding"] is stored["Set-Cookie"] is None


def test_names_are_indexed_as_a_list_is(job):
    names = load(job()).names
    assert [names[number] for number in range(-len(names), len(names))] == 2 * names.tolist()
    with pytest.raises(IndexError):
        names[len(names)]


def test_a_disk_with_no_room_for_another_file_gets_one_sentence(job, monkeypatch):
    def refuse(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(scratch, "TemporaryFile", refuse)
    with pytest.raises(TucuxiError, match="make room"):
        load(job())
