"""Makes the change that a form of the marking screen asks for. It is made once, and can be undone."""

from threading import Lock
from typing import NamedTuple

from tucuxi_scrapy.console.marking.marks_file import MarksFile, MarksLine
from tucuxi_scrapy.console.views import FormRequest, in_field
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.marking import checked_value, proposed_records
from tucuxi_scrapy.wrappers.page import PageMarkup

REMOVALS = ("unmark", "forget", "take_back")


class Change(NamedTuple):
    form: list[tuple[str, str]]  # that asked for it
    notice: str  # empty if it undid another
    before: dict[str, MarksLine]
    version: str  # of the marks after it

    @property
    def is_removal(self) -> bool:
        return dict(self.form)["do"] in REMOVALS


_changing = Lock()  # two tabs may mark for one wrapper
_last_changes: dict[object, Change] = {}  # by the path of the marks


def last_change(marks: MarksFile) -> Change | None:
    """None if the file has been edited since."""
    change = _last_changes.get(marks.path)
    return change if change and change.version == marks.version() else None


def change_marks(request: FormRequest) -> None:
    """A form names records by their numbers, so it holds only for the version of the marks that it showed."""
    with _changing:
        marks, form = MarksFile(request.workspace, request["wrapper"]), request.values.multi_items()
        last = last_change(marks)
        if last and last.form == form:
            return
        before = {key: page.model_copy(deep=True) for key, page in marks.pages.items()}
        page = marks.page(request["job"], request["url"], request["copy"])
        if request["do"] == "undo":
            if not last or request["seen"] != last.version:
                raise InputError("That can no longer be undone, as the marks have changed since.")
            marks.restore(last.before)
            request.values["record"], notice = dict(last.form).get("record", ""), ""
        elif request["seen"] == marks.version(page):
            notice = _apply(request, marks, page)
        else:
            raise InputError(
                "This page's marks had changed since they were shown; check them, and try again."
            )
        _last_changes[marks.path] = Change(form, notice, before, marks.version())


def _apply(request: FormRequest, marks: MarksFile, page: MarksLine) -> str:
    """Says what it did."""
    number, field = request.number("record"), request["field"].strip()
    match request["do"]:
        case "mark" | "add" | "none" as how:
            value = None if how == "none" else _value(request, page)
            marks.mark(page, number, field, [value] if value and how == "add" else value)
            return f"Marked {field} in record {number + 1}."
        case "accept":
            with Job(request.workspace.job(request["job"])) as job:
                marks.accept(page, proposed_records(job, page.url))
            return "Accepted the proposed marks."
        case "empty":
            marks.mark_empty(page)
            return "Marked this page as holding no records."
        case "without":
            marks.leave_out(page, heading := _value(request, page))
            return f"Left out what stands under “{heading}”."
        case "take_back":
            marks.take_back(page, request["heading"])
            return f"What stands under “{request['heading']}” is read again."
        case "unmark":
            count = len(page.records)
            marks.unmark(page, number, field)
            if len(page.records) < count:  # the next record has its number now, and must not get its marks
                request.values["record"] = str(len(page.records))
            return f"Unmarked {field} in record {number + 1}."
        case "forget" if forgotten := marks.pages.get(request["page"]):
            marks.forget(forgotten)
            return f"Forgot the marks of {forgotten.url}."
    raise InputError("The form asked for no change; press one of its buttons.")


def _value(request: FormRequest, page: MarksLine) -> str:
    markup = PageMarkup(page.url, page.require_html())
    with in_field("Value"):
        return checked_value(markup, request["value"], request.number("at") or None, request.number("offset"))
