"""What the forms call a crawl's arguments, so that an error can use the same words."""

import re

from tucuxi_scrapy.console.views import explained
from tucuxi_scrapy.errors import TucuxiError

LABELS = {
    "name": "Name",
    "seeds": "Seeds",
    "warc": "WARC files",
    "terms": "Topic",
    "thesaurus": "Saved thesaurus",
    "no_model": "Without the model",
    "wrapper": "Wrapper",
    "scope": "Scope",
    "contact": "Contact",
    "max_pages": "Most pages",
    "archive": "Write a web archive",
    "render": "Run scripts in a browser",
    "delay": "Seconds between requests to a host",
    "follow": "Links",
    "strategy": "Link order",
    "mode": "Mode",
    "threshold": "Relevant from a score of",
    "patience": "Patience",
    "content": "Page bodies",
}
_NAME = "|".join(LABELS)
_PHRASES = {  # of the command line's errors
    rf"The argument ({_NAME})\b": "{}",
    rf"add -a ({_NAME})=… with": "fill in {} with",
    r"(?:add|use|with) -a (measure)=cohesion": "tick {}",
    r"-a (content)=true -a refresh=all": "{} kept, on the Watch tab",
    r"-a (content)=true": "{} kept",
    rf"(?:-a )({_NAME})\b(?:=\S*\w)?": "{}",
    r"(?<=With )(warc)\b": "{}",
    rf"\b({_NAME})(?:=\w+)?(?= has no use)": "{}",
}


def label(name: str) -> str:
    return f"“{LABELS['no_model' if name == 'measure' else name]}”"


def in_form_words(error: TucuxiError | OSError) -> str:
    message = explained(error)
    for pattern, phrase in _PHRASES.items():
        message = re.sub(pattern, lambda found: phrase.format(label(found[1])), message)  # noqa: B023
    return message


def field_at_fault(message: str | None) -> str | None:
    """The first that an error names."""
    named = re.findall("“(.*?)”", message or "")
    return next((name for text in named for name, own in LABELS.items() if own == text), None)
