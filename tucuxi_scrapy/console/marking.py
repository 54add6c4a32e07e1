"""Marking pages to make a wrapper, and reviewing what a wrapper's crawl was unsure of."""

from itertools import islice
from threading import Lock
from typing import Any

from starlette.responses import HTMLResponse, Response

from tucuxi_scrapy.console.inert import POLICY, inert
from tucuxi_scrapy.console.marks_file import SUFFIX, MarksFile
from tucuxi_scrapy.console.trial import learned, stored_html, stored_pages, try_out
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.locating import locate, nearest_text
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import records
from tucuxi_scrapy.wrappers.verification import texts_of
from tucuxi_scrapy.wrappers.wrapper import Wrapper

LISTED = 100  # pages to choose from, or doubts to review
_changing = Lock()  # two tabs may mark for one wrapper


def mark(call: FormRequest) -> Response:
    if not (call["job"] and call["wrapper"].strip()):
        return _start(call)
    if not call["url"]:
        return _choose_page(call)
    if not call.is_post:
        return _desk(call)
    try:
        with _changing:
            _change(call, MarksFile(call.workspace, call["wrapper"]))
    except InputError as error:
        return _desk(call, str(error))
    return call.redirect("mark", **{name: call[name] for name in ("job", "wrapper", "url", "record")})


def stored(call: FormRequest) -> Response:
    marked = MarksFile(call.workspace, call["wrapper"]).records(call["url"])
    values = {text for record in marked for value in record.values() for text in texts_of(value)}
    return HTMLResponse(inert(_page(call), values), headers={"Content-Security-Policy": POLICY})


def review(call: FormRequest) -> Response:
    with Jobs([call.workspace.job(call["job"])]) as jobs:
        [job] = jobs.jobs
        if job.fact("fields") is None:
            raise InputError(f"{call['job']} has no records to review; choose a wrapper's crawl.")
        doubts = ((doubt, row["_url"]) for row in records(jobs) for doubt in row["_doubts"])
        notes: dict[str, list[Any]] = {
            "asks": job.fact("asks", []),
            "repairs": job.fact("repairs", []),
            "doubts": list(islice(doubts, LISTED)),
        }
        query = "SELECT 1 FROM pages JOIN contents ON page = id WHERE url = ?"
        kept = {url for some in notes.values() for _, url in some if job.db.execute(query, [url]).fetchone()}
        return call.render("review.html", notes=notes, kept=kept, more=sum(1 for _ in doubts))


def _start(call: FormRequest) -> Response:
    jobs, reviewable = [], []
    for name in call.workspace.jobs():
        try:
            with Jobs([call.workspace.job(name)]) as opened:
                [job] = opened.jobs
                if job.fact("fields") is not None:
                    reviewable.append(name)
                if stored_pages(job, 1):
                    jobs.append(name)
        except InputError:
            continue  # the list of crawls says what is wrong with it
    sheets = []
    for name in call.workspace.files(SUFFIX):
        try:
            sheets.append(MarksFile(call.workspace, name.removesuffix(SUFFIX)))
        except InputError:
            continue  # written by hand
    return call.render("mark_start.html", jobs=jobs, reviewable=reviewable, sheets=sheets)


def _choose_page(call: FormRequest) -> Response:
    with Jobs([call.workspace.job(call["job"])]) as jobs:
        pages = stored_pages(jobs.jobs[0], LISTED + 1, call["q"].strip())
    sheet = MarksFile(call.workspace, call["wrapper"])
    return call.render("mark_pages.html", sheet=sheet, pages=pages[:LISTED], has_more=len(pages) > LISTED)


def _desk(call: FormRequest, error: str | None = None) -> Response:
    sheet = MarksFile(call.workspace, call["wrapper"])
    shown: dict[str, Any] = {"sheet": sheet, "trial": None, "problem": None, "has_page": False}
    try:
        stored_html(call.workspace, call["job"], call["url"])
        shown["has_page"] = True
        if sheet.pages:
            wrapper = learned(call.workspace, call["job"], sheet)
            exists = sheet.wrapper_path.is_file()
            shown |= {
                "trial": try_out(call.workspace, call["job"], sheet, wrapper),
                "sureness": wrapper.sureness(),
                "exists": exists,
                "is_saved": exists and sheet.wrapper_path.read_bytes() == wrapper.to_json().encode(),
            }
    except InputError as problem:
        shown["problem"] = str(problem)
    return call.render("mark.html", 400 if error else 200, error=error, **shown)


def _page(call: FormRequest) -> PageMarkup:
    return PageMarkup(call["url"], stored_html(call.workspace, call["job"], call["url"]))


def _change(call: FormRequest, sheet: MarksFile) -> None:
    place = call["url"], call.number("record"), call["field"].strip()
    match call["do"]:
        case "mark":
            sheet.mark(call["job"], *place, _value(call))
        case "add":
            sheet.mark(call["job"], *place, [_value(call)])
        case "none":
            sheet.mark(call["job"], *place, None)
        case "unmark":
            sheet.unmark(*place)
        case "forget":
            sheet.forget(call["page"])
        case "save" | "replace":
            _save(call, sheet)


def _value(call: FormRequest) -> str:
    if not (value := " ".join(call["value"].split())):
        raise InputError("The value is empty; select it on the page or type it, or choose None.")
    if not locate(page := _page(call), value):
        hint = f' (the nearest text is "{nearest}")' if (nearest := nearest_text(page, value)) else ""
        raise InputError(f'"{value[:200]}" is not on this page{hint}; give it as the page has it.')
    return value


def _save(call: FormRequest, sheet: MarksFile) -> None:
    wrapper = learned(call.workspace, call["job"], sheet)
    if sheet.wrapper_path.is_file():
        try:
            Wrapper.from_json(read_text(sheet.wrapper_path), sheet.wrapper)
        except InputError:
            raise InputError(f"{sheet.wrapper} exists and is no wrapper; move it, then save.") from None
        if call["do"] != "replace":
            raise InputError(f"{sheet.wrapper} exists already; choose Replace to write over it.")
    with replacing(sheet.wrapper_path) as file:
        file.write(wrapper.to_json().encode())


routes = [route("mark", mark, "GET", "POST"), route("stored", stored), route("review", review)]
