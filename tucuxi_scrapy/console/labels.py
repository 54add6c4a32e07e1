"""What the forms call a crawl's arguments, so that an error can use the same words."""

import re

from tucuxi_scrapy.console.views import explained
from tucuxi_scrapy.errors import TucuxiError

LABELS = {
    "name": "Name",
    "seeds": "Seeds",
    "warc": "WARC files",
    "manifest": "Manifest",
    "terms": "Topic",
    "thesaurus": "Saved thesaurus",
    "no_model": "Without the model",
    "wrapper": "Wrapper",
    "scope": "Scope",
    "contact": "Contact",
    "max_pages": "Most pages",
    "include": "Only URLs like",
    "exclude": "No URLs like",
    "max_depth": "Most links from a seed",
    "max_time": "Time limit",
    "archive": "Write a web archive",
    "archive_title": "Archive title",
    "render": "Run scripts in a browser",
    "delay": "Seconds between requests to a host",
    "follow": "Links",
    "measure": "Measure",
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
    r"The (include|exclude) pattern": "In {}, the pattern",
    r"-a (content)=true -a refresh=all": "{} kept, on the Watch tab",
    r"-a (content)=true": "{} kept",
    rf"(?:-a )({_NAME})\b(?:=\S*\w)?": "{}",
    r"(?<=With )(warc)\b": "{}",
    rf"\b({_NAME})(?:=\w+)?(?= has no use)": "{}",
}


def label(name: str) -> str:
    return f"“{LABELS[name]}”"


def in_form_words(error: TucuxiError | OSError, without_model: str = "tick “Without the model”") -> str:
    """`without_model` is how the form chooses the measure cohesion."""
    message = re.sub(r"(?:add|use|with) -a measure=cohesion", without_model, explained(error))
    for pattern, phrase in _PHRASES.items():
        message = re.sub(pattern, lambda found: phrase.format(label(found[1])), message)  # noqa: B023
    return message


def field_at_fault(message: str | None) -> str | None:
    """The first that an error names."""
    named = re.findall("“(.*?)”", message or "")
    return next((name for text in named for name, own in LABELS.items() if own == text), None)
