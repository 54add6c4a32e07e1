"""A middleware, a pipeline and a scorer. docs/how-to/extending.md runs each."""

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from tucuxi_scrapy.relevance.scorers import PageScorer, Relevance


class AskInItalian:
    def process_request(self, request):
        if "asked_in_italian" not in request.meta:
            headers = {**request.headers, "Accept-Language": "it"}
            return request.replace(headers=headers, meta=request.meta | {"asked_in_italian": True})
        return None


class CountWords:
    needs = ("text",)
    provides = ("words",)

    def process_item(self, item):
        page = ItemAdapter(item)
        if "text" in page:  # a spider's own items pass here too
            page["words"] = len(page["text"].split())
            if page["words"] < 20:
                raise DropItem("too short")
        return item


class TitleScorer(PageScorer):
    """The share of the topic's terms that stand in the title."""

    threshold = 0.3

    def score(self, page):
        terms = [concept.term for concept in self.topic.concepts]
        found = {term: 1 / len(terms) for term in terms if term in (page.title or "").lower()}
        return Relevance(sum(found.values()), found)
