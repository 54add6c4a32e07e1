"""Real workers on a real Redis."""

import json
import signal

from harness import Reply, finish, page, redirect, wait_until

from tucuxi_scrapy.strategies.learned import read_learned


def start(tucuxi, redis, seeds, job, settings=None, **arguments):
    arguments = {"spider": "national", "scope": "test", "forked": True} | arguments
    return tucuxi.start_crawl(
        seeds, job=job, settings={"REDIS_URL": redis.url} | (settings or {}), **arguments
    )


def wait_for_line(process, text):
    assert any(text in line for line in process.stderr)


def test_a_kill_and_a_restart_of_redis_lose_nothing_and_the_jobs_read_as_one(web, tucuxi, redis):
    tree = web.tree(120, hosts=4)
    seed, *_, last = tree
    settings = {"DOWNLOAD_DELAY": 0.08}
    first, second = (start(tucuxi, redis, None, job, settings, forked=job == "b") for job in "ab")
    wait_until(lambda: redis.client.zcard("tucuxi:national:asking") == 2)
    redis.client.rpush("national:start_urls", "no seed", seed)
    wait_until(lambda: len(web.asked()) > 30)
    first.kill()
    first.wait()
    redis.client.save()
    redis.kill()
    wait_for_line(second, "Waiting for Redis")
    redis.start()
    logs = [finish(worker).stderr for worker in (start(tucuxi, redis, seed, "a", settings), second)]

    assert tucuxi.urls("a", "b") == sorted(tree)
    assert len(tucuxi.export("edges", "a", "b")) == len(tree) - 1
    assert all(min(web.gaps(f"h{n}.test")) > 0.06 for n in range(4))
    assert "All 2 workers: finished\n  Done     120 pages" in tucuxi.run("status", "a", "b").stdout
    assert f"Path     {seed}" in tucuxi.run("why", "a", "b", last).stdout
    assert "sesame" not in "".join(logs)
    assert not any(b"sesame" in file.read_bytes() for file in tucuxi.folder.glob("[ab]/*"))
    assert "give -s REDIS_URL=…." in tucuxi.refusal(*tucuxi.crawl_words(seed, spider="national", job="a"))


def test_focused_workers_share_lessons_stats_items_and_a_page_limit(web, tucuxi, redis):
    seed, *_ = web.tree(60, hosts=4)
    settings = {"ITEM_PIPELINES": json.dumps({"scrapy_redis.pipelines.RedisPipeline": 950})}
    arguments = {"spider": "focused", "strategy": "intelligent", "max_pages": 40}
    workers = [start(tucuxi, redis, None, job, settings, **arguments) for job in "ab"]
    wait_until(lambda: redis.client.zcard("tucuxi:focused:asking") == 2)
    redis.client.rpush("focused:start_urls", json.dumps({"url": seed}))
    for worker in workers:
        finish(worker)

    assert len(web.asked()) == 40
    assert 0 < len(tucuxi.urls("a")) < 40
    assert max(read_learned(tucuxi.folder / job, "intelligent")["page"] for job in "ab") == 40
    assert redis.client.hget("focused:stats", "item_scraped_count") == b"40"
    items = [json.loads(item) for item in redis.client.lrange("focused:items", 0, -1)]
    assert sorted(item["url"] for item in items) == sorted(web.asked())
    tucuxi.run("rescore", "a", "b", "nest,egg")
    assert len(tucuxi.urls("a", "b")) == 40


def test_a_worker_stops_when_redis_comes_back_empty_or_on_ctrl_c_while_it_is_away(tucuxi, redis):
    running, interrupted = (start(tucuxi, redis, None, job, forked=job == "a") for job in "ab")
    wait_until(lambda: redis.client.zcard("tucuxi:national:asking") == 2)
    redis.kill()
    for worker in (interrupted, start(tucuxi, redis, None, "c", forked=False)):
        wait_for_line(worker, "Waiting for Redis")
        worker.send_signal(signal.SIGINT)
        assert "Stopped while Redis was away" in finish(worker, 1).stderr
    redis.start()
    assert "has lost this crawl" in finish(running, 1).stderr


def test_a_seed_added_to_a_file_is_crawled_while_the_worker_waits_for_more(web, tucuxi, redis):
    web.pages |= {
        f"http://{host}.test/{path}": page("/1", text=host + path) for host in "ab" for path in ("", "1")
    }
    (seeds := tucuxi.folder / "seeds.txt").write_text("http://a.test/\n")
    worker = start(tucuxi, redis, seeds, "a", {"MAX_IDLE_TIME_BEFORE_CLOSE": 3}, scope=None)
    wait_until(lambda: len(web.asked()) == 2)
    seeds.write_text("http://a.test/\nhttp://b.test/\n")
    finish(worker)
    assert sorted(web.asked()) == sorted(web.pages)


def test_a_wrong_password_is_refused_and_not_shown(tucuxi, redis):
    for password in ("hunter2", "hunter2/x"):
        settings = {"REDIS_URL": redis.url.replace("sesame", password)}
        line = tucuxi.refusal(*tucuxi.crawl_words("http://a.test/", spider="national", settings=settings))
        assert "REDIS_URL" in line
        assert "hunter2" not in line


def test_workers_refresh_and_archive_their_own_pages_in_turn_at_each_host(web, tucuxi, redis):
    seed, *urls = web.tree(30, hosts=2)
    web.pages[seed] = page(*urls[:3], text='<img src="a.png">')
    for job, limit in (("a", 15), ("b", 30)):
        finish(start(tucuxi, redis, seed, job, max_pages=limit, content="true"))
    edited, removed = tucuxi.urls("a")[-1], tucuxi.urls("b")[-1]
    web.pages[edited].body += '<p>Nine egrets have come to the marsh. <a href="/new">More</a>'
    new = edited.rpartition("/")[0] + "/new"
    web.pages |= {removed: Reply(status=410), new: page()}
    web.hits.clear()

    arguments = {"settings": {"DOWNLOAD_DELAY": 0.05}, "refresh": "all", "archive": "true", "content": "true"}
    for worker in [start(tucuxi, redis, seed, job, max_pages=31, **arguments) for job in "ab"]:
        assert "Refreshed" in finish(worker).stderr
    assert sorted(web.asked()) == sorted([*web.pages, "http://h0.test/a.png"])
    assert all(min(web.gaps(f"h{n}.test")) > 0.04 for n in range(2))
    changes = {row["url"]: row["change"] for row in tucuxi.export("changes", "a", "b")}
    assert changes == {edited: "changed", removed: "gone", new: "new"}
    assert tucuxi.urls("a", "b") == sorted(set(web.pages) - {removed})


def test_a_worker_follows_its_stored_links_into_a_wider_scope(web, tucuxi, redis):
    seed, moved = "http://a.test/docs/", "http://a.test/docs/moved"
    web.pages = {seed: page("/a", moved), moved: redirect("/b"), "http://a.test/a": page()}
    for lines in (seed, f"{seed}\n+a.test"):
        (tucuxi.folder / "seeds.txt").write_text(lines)
        finish(start(tucuxi, redis, "seeds.txt", "a", spider="plain", scope=None))
    assert sorted(web.asked()) == ["http://a.test/a", "http://a.test/b", seed, moved]
