"""The results of jobs as one page that can be sent to someone."""

from importlib.resources import files
from pathlib import Path

from tucuxi_scrapy.console.views import templates
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.views.report import build_report
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web.auth.credentials import without_secrets


def write_report(jobs: Jobs, path: Path) -> None:
    static = files(str(__package__)) / "static"
    style = "".join((static / name).read_text("utf-8") for name in ("console.css", "reading.css"))
    template = templates().get_template("report.html")
    page = template.render(build_report(jobs)._asdict(), version=__version__, style=style)
    with replacing(path) as file:
        file.write(without_secrets(page).encode(errors="replace"))
