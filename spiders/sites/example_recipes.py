from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from tucuxi_scrapy.spider import ProfileSpider


class ExampleRecipesSpider(ProfileSpider):
    """The example web's recipes, by requests of the spider's own."""

    name = "example_recipes"
    seeds = "http://127.0.0.1:8702/"
    follow = False

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        for link in response.css("main a[href*='/recipes/']"):
            yield response.follow(
                link.attrib["href"], self.parse_recipe, cb_kwargs={"name": link.css("::text").get()}
            )

    def parse_recipe(self, response: Response, name: str) -> Iterator[Any]:
        yield {"name": name, "steps": response.xpath("//main/p").xpath("normalize-space()").getall()}
