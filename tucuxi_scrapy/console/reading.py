"""The screens in which text is read: a page, a document, and the passages that answer a question."""

from tucuxi_scrapy.console.background import cached_result
from tucuxi_scrapy.console.judging import verdict_context
from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FormRequest
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs

PASSAGES = 20


def page(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.views.changes import page_history

    job, url = jobs.jobs[0], _url(request)
    context = listing(request, "page", lambda options: page_history(job, url, options.start))
    context |= {"page": (stored := job.page(url)), "has_content": job.has_content()}
    if stored:
        return context | _stored_page(request, job, stored) | verdict_context(request, job, "page")
    moved_to = job.redirect_end(url)
    if not (moved_to or context["found"].rows):
        raise _no_such_page(url)
    return context | {
        "template": "gone.html",
        "reason": job.failure(moved_to or url),
        "moved_to": moved_to,
        "has_target": moved_to and job.page(moved_to),
    }


def document(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.views.reading import PAGES_SHOWN, documents_by_page, read_document

    job, url = jobs.jobs[0], _url(request)
    if not job.page(url):
        raise _no_such_page(url)
    if not (found := cached_result(documents_by_page, job).get(url)):
        raise InputError("This page is newer than the job's documents; load it again in a while.")
    return {"document": read_document(job, found, url), "step": PAGES_SHOWN}


def passages(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.passages import update_indexes
    from tucuxi_scrapy.passages.fragments import passage_key
    from tucuxi_scrapy.passages.search import search

    jobs.jobs[0].require_content()
    if not request["q"].strip():
        return {"passages": None}
    cached_result(update_indexes, jobs.jobs[0])
    return {"passages": search(jobs, request["q"], PASSAGES), "key_of": passage_key}


def _stored_page(request: FormRequest, job: Job, stored: StoredPage) -> Context:
    from tucuxi_scrapy.operations.explain import explain_stored
    from tucuxi_scrapy.operations.views.highlighting import concept_map, highlighted_text
    from tucuxi_scrapy.web.formats.reading import File

    text = explanation = None
    if content := job.content(stored.id):
        if not request["sample"]:  # whose judge must not be swayed
            explanation = explain_stored(job, File(stored.url, content, stored.content_type))
        text = highlighted_text(job, stored.id, explanation, request.number("at"), request["passage"])
    return {
        "text": text,
        "explanation": explanation,
        "is_html": content and content.is_html,
        "was_rendered": job.was_rendered(stored.url),
        "has_parent": stored.parent and job.page(stored.parent),
        "map": explanation and concept_map(explanation),
    }


def _url(request: FormRequest) -> str:
    if not request["url"]:
        raise _no_such_page("That")
    return request["url"]


def _no_such_page(url: str) -> InputError:
    return InputError(f"{url[:200]} is not a page of this job; choose one from the list.")


routes = [
    tab("page", "page.html", page, "Pages"),
    tab("document", "document.html", document, "Documents"),
    tab("passages", "passages.html", passages),
]
