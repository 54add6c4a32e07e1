"""Files in a job's folder by which another process steers its crawl."""

from copy import deepcopy
from pathlib import Path

from tucuxi_scrapy.web.seeds.files import SeedReader
from tucuxi_scrapy.web.seeds.model import Seeds

PAUSE = "pause"
STOP = "stop"
ADDED_SEEDS = "added-seeds.txt"


def with_added(seeds: Seeds, folder: Path) -> Seeds:
    if not (path := folder / ADDED_SEEDS).exists():
        return seeds
    reader = SeedReader(deepcopy(seeds), str(path), needs_urls=False)
    return reader.finish(reader.read_file(path))
