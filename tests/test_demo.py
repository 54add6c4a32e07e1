"""What `make demo` shows: meaning decides the ranking, and the crawl keeps its manners."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

EXAMPLES = Path(__file__).parents[1] / "examples"

# The albatross, heron and warbler pages never say "bird".
BIRDS = [f"/species/{name}.html" for name in ("albatross", "barn-owl", "crane", "ducks", "heron", "warblers")]
# These repeat "duck", "nest", "wing" or "crane", in another sense.
DECOYS = [
    "/aircraft/wing.html",
    "/plant/harbour-crane.html",
    "/plant/tower-crane.html",
    "/recipes/baked-eggs.html",
    "/recipes/roast-duck.html",
    "/recipes/wings.html",
]
FORBIDDEN = {"/account/settings.html", "/print/roast-duck.html", "/wardens/nest-sites.html"}
NOINDEX = "/search.html"
BROKEN = "/plant/scaffolding.html"


def test_the_demo_ranks_birds_above_decoys(tmp_path, tucuxi):
    printed = subprocess.check_output(
        [sys.executable, EXAMPLES / "demo.py", "-s", "DOWNLOAD_DELAY=0"],
        cwd=tmp_path,
        env=os.environ | {"SEEDS": "", "THESAURUS": "", "COLUMNS": "200"},
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    [job] = (tmp_path / "jobs").iterdir()
    pages = tucuxi.export("pages", job)
    scores = {urlsplit(page["url"]).path: page["score"] for page in pages}

    assert min(scores[path] for path in BIRDS) > 0.9 > 0.6 > max(scores[path] for path in DECOYS)
    # Its fifty words, four of them "wing", leave that recipe just above the threshold.
    assert {path for path in DECOYS if scores[path] >= 0.5} <= {"/recipes/wings.html"}
    assert re.findall(r"(?m)^\d\.\d+ +(http://\S+)", printed) == [page["url"] for page in pages[:10]]
    assert scores.keys().isdisjoint({*FORBIDDEN, NOINDEX})
    assert {urlsplit(row["url"]).path for row in tucuxi.export("failures", job)} >= {*FORBIDDEN, BROKEN}
