"""A command contacts only what its user named. strace also sees what libraries and the browser do."""

import json
import re
import sys
from urllib.parse import urlsplit

import pytest
from foreign_records import response
from harness import TUCUXI, Reply, page

from tucuxi_scrapy.crawling.archive.unpacking import zstd
from tucuxi_scrapy.utils.files import data_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's")

SITE = "http://named.test/"
SHELL = "<title>Owls</title><div id=app></div><script>app.innerText = 'An owl hunts by night.'</script>"
# A UDP socket that is only connected sends nothing: Chromium makes one to learn whether IPv6 works.
SENDING = re.compile(r"connect\(\d+<TCP|send(to|msg|mmsg)\(\d+<UDP")
COMMANDS = {
    "topics": [
        f"crawl focused -a seeds={SITE} -a thesaurus=bird,owl,nest -a job=job",
        "rescore job heron,nest",
        "judge job --ask 1",
        "passages job nest",
        "export job texts -o texts.parquet",
        "report job -o report.html",
        f"explain bird,nest {SITE}",
    ],
    "records": [
        "learn marks.jsonl -o wrapper.json",
        f"crawl wrapper -a seeds={SITE} -a wrapper=wrapper.json -a job=job -a archive=true -a render=never",
        "export job wacz -o site.wacz",
        "graph job",
        "query model.toml SELECT*FROM(birds)",
    ],
    "archives": [
        f"crawl plain -a seeds={SITE} -a job=job -a archive=true",
        "audit job --replay",
        "crawl plain -a warc=birds.warc.zst -a job=imported",
    ],
}


@pytest.mark.parametrize("commands", COMMANDS.values(), ids=COMMANDS)
def test_only_the_named_site_is_contacted_and_no_id_is_left_behind(tucuxi, web, tmp_path, commands):
    web.pages = {SITE: page("/owl", text="<b>Heron</b> is a bird with a nest."), f"{SITE}owl": Reply(SHELL)}
    (tmp_path / "marks.jsonl").write_text(json.dumps({"url": SITE, "records": [{"name": "Heron"}]}))
    (tmp_path / "model.toml").write_text(f'[tables.birds]\nwrapper = "wrapper.json"\nurl = "{SITE}"')
    (tmp_path / "birds.warc.zst").write_bytes(zstd.compress(response("http://unnamed.test/", "Herons")))
    (home := tmp_path / "home").mkdir()
    settings = ("TUCUXI_OFFLINE", "ORT_", "HF_", "XDG_")
    tucuxi.env = {name: value for name, value in tucuxi.env.items() if not name.startswith(settings)}
    tucuxi.env |= {"HOME": str(home), "TUCUXI_DATA": str(data_folder())}
    watch = ["-f", "--seccomp-bpf", "-yy", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-A", "-o", "trace"]
    for command in commands:
        tucuxi.run(*watch, TUCUXI, *command.split(), "-s", "DOWNLOAD_DELAY=0", program="strace")

    sent = list(filter(SENDING.search, (tmp_path / "trace").read_text(errors="replace").splitlines()))
    assert sent
    assert [call for call in sent if f"htons({web.server_port})" not in call] == []
    assert {urlsplit(hit.url).hostname for hit in web.hits} == {"named.test"}
    assert [path for path in home.rglob("*") if re.search("onnx|microsoft|hugging", path.name, re.I)] == []
