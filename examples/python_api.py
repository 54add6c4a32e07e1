"""A tour of the Python API, on the example web. docs/tutorials/python.md explains each step.

It serves that web itself, and writes its job and files in a new folder under `jobs/`.
"""

import os
import time
from pathlib import Path

from serve import example_web

import tucuxi_scrapy as tucuxi

SETTINGS = {"DOWNLOAD_DELAY": 0}  # Only because these sites are your own.

os.environ["no_proxy"] = "127.0.0.1"  # A proxy could not reach the example web.
folder = Path("jobs", f"python-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")

with example_web() as sites:
    print("Relevant pages, as they arrive:")
    topic = tucuxi.Topic(Path(__file__).with_name("birds.txt"))
    with tucuxi.crawl(
        "focused", seeds=[sites["magazine"]], thesaurus=topic, job=folder / "birds", settings=SETTINGS
    ) as crawl:
        for page in crawl:
            if page.relevant:
                print(f"  {page.score:.2f}  {page.title}")

    job = crawl.job
    texts = job.table("texts", relevant=True).rows()
    print(f"\n{job} has {len(texts)} relevant texts.")
    [passage] = job.passages("How do herons feed?", top=1)
    print(f"\nHow do herons feed? {passage.link}\n  {passage.text}\n")

    for text in ("The swallow lines its nest with mud and feathers.", "The crane lifts steel onto the ship."):
        print(f"{topic.score(text).score:.2f}  {text}")

    countries = f"{sites['atlas']}/countries"
    marks = [
        {
            "url": f"{countries}/brazil.html",
            "records": [{"capital": "Brasília", "population": "211,000,000"}],
        },
        {"url": f"{countries}/iceland.html", "records": [{"capital": "Reykjavík", "population": "390,000"}]},
        {"url": f"{countries}/japan.html", "records": [{"capital": "Tokyo", "population": "124,000,000"}]},
    ]
    wrapper = tucuxi.learn(marks, settings=SETTINGS)
    wrapper.save(folder / "countries.json")
    print(f"\n{wrapper}\n{wrapper.extract_from(f'{countries}/spain.html', settings=SETTINGS)}")

    model = folder / "model.toml"
    model.write_text(
        f"""[tables.countries]
        wrapper = "countries.json"
        url = "{countries}/{{name}}.html"
        types = {{ population = "integer" }}"""
    )
    sql = "SELECT capital, population FROM countries WHERE name IN ('belgium', 'canada') ORDER BY capital"
    print(f"\n{tucuxi.query(model, sql, settings=SETTINGS).rows()}")
