"""Finds the main text of a page or a file."""

import logging
import warnings
from typing import Any

from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.inline import InlineReader
from tucuxi_scrapy.texts.markdown_files import html_of_markdown, is_markdown
from tucuxi_scrapy.texts.metadata import author_and_date
from tucuxi_scrapy.texts.model import MainText, Paragraph
from tucuxi_scrapy.texts.selection import content_of
from tucuxi_scrapy.texts.structure import StructureReader
from tucuxi_scrapy.texts.template import NO_TEMPLATE, Template
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.texts.writing import paragraph_of, plain_paragraph
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.formats.reading import File, read_document
from tucuxi_scrapy.web.html.blocks import Region
from tucuxi_scrapy.web.html.page import build_tree, parse_html

MAX_VOTED_CHARACTERS = 3_000_000  # of markup; trafilatura's time grows faster than the page


def text_of_file(file: File, template: Template = NO_TEMPLATE) -> MainText:
    """A file from the web may stall or crash its parser, so call this in another process."""
    if file.content.is_html:
        return main_text(file.url, file.content.text, template)
    if is_markdown(file):
        html = html_of_markdown(file.content.text)
        return MainText(_paragraphs(visible_tree(build_tree(html)), file.url))
    return text_of_document(read_document(file))


def titled_markdown(file: File) -> str:
    """For where no column has the title. An article's main text often begins below its heading."""
    paragraphs = text_of_file(file).paragraphs
    is_untitled = paragraphs and file.content.is_html and all(each.level != 1 for each in paragraphs)
    if is_untitled and (title := parse_html(file.url, file.content.text).title):
        paragraphs = [plain_paragraph(title, "h1"), *paragraphs]
    return MainText(paragraphs).markdown


def main_text(url: str, html: str, template: Template = NO_TEMPLATE) -> MainText:
    page = parse_html(url, html)
    article = article_lines(url, page.tree.html or "") if len(html) <= MAX_VOTED_CHARACTERS else []
    content = content_of(page, article, template)
    return MainText(_paragraphs(content, page.base), *author_and_date(page.tree), page.language)


def text_of_document(document: Document) -> MainText:
    if not document.places:
        blocks = document.blocks
        paragraphs = [
            plain_paragraph(text, "h2" if region is Region.TITLE else "p") for region, text in blocks
        ]
        return MainText(paragraphs, language=document.language)
    paragraphs, last_page = [], 0
    for block, (page, level) in zip(document.blocks[bool(document.title) :], document.places, strict=False):
        paragraph = plain_paragraph(block.text, f"h{level}" if level else "p")._replace(anchor=f"page={page}")
        if page != last_page:
            paragraphs.append(
                Paragraph("", "page", anchor=paragraph.anchor, markdown=f"<!-- page {page} -->")
            )
        paragraphs.append(paragraph)
        last_page = page
    return MainText(paragraphs, document.author, document.date)


def _paragraphs(content: Element, base: str) -> list[Paragraph]:
    blocks = StructureReader(InlineReader(base)).blocks(Element("div", [content]))
    return [paragraph for paragraph in map(paragraph_of, blocks) if paragraph.markdown]


def article_lines(url: str, html: str) -> list[str]:
    with warnings.catch_warnings(action="ignore"):  # about its downloader, which is not used
        from trafilatura import bare_extraction

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # it warns of every page with no text
    document: Any = bare_extraction(html, url=url, include_comments=False)
    return (document.text or "").splitlines() if document else []
