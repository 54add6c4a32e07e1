"""Tells the parts of a short line or an address that differ between fetches while no fact does.

"Served 10:00:01" and "Record 2:01:39" have the same shape, so within the content it takes a known label.
"""

import re
from urllib.parse import unquote

SHORT_LINE = 120  # characters
_LONGEST_ADDRESS = 2000  # that is searched

_NUMBER = r"\d[\d.,' ]*+[km万]?"
_CLOCK = r"\d\d?:\d\d:\d\d"
_DURATION = r"\d[.,]\d+ ?(?:m?s|sec\w*|se[kg]\w*|сек\w*|秒)(?!\w)|\d ?ms\b"
_FIGURES = r"(?:(?!: )[\W\d]|(?:de|at|um|à|t|z|[ap]m|(?-i:[A-Z]{2,3}[TC])|st|nd|rd|th|[年月日])(?![^\W\d]))*+"
# With room for the names of a weekday and a month, but not for news after the date.
_MOMENT = rf"\W*+{_FIGURES}(?:[^\W\d]{{1,10}}+(?=[^:]*\d){_FIGURES}){{0,2}}"
_PAGE = r"(?:(?:this |the |diese )?(?:page|site|document|seite|p[aá]gina) (?:was |wurde )?)?"
_UPDATED = (
    r"last (?:updated?|modified|edited|built|generated)|updated"
    r"|zuletzt (?:aktualisiert|geändert|bearbeitet)|letzte (?:aktualisierung|änderung)"
    r"|dernière (?:mise à jour|modification)|[úu]ltima (?:actualización|atualização|modifica\w*)"
    r"|ultimo aggiornamento|laatst bijgewerkt|последнее (?:обновление|изменение)"
    r"|最終更新日?|最后更新(?:时间|于)?"
)
_ON = r"(?: (?:on|at|am|um|le|el|em|il|op)\b)?"
_MADE = r"generated|rendered|served|cached|generiert|erzeugt|générée?|genera[dt][ao]|gerad[ao]"
_VIEWS = (
    r"(?:page ?)?views?|aufrufe|vues|vistas|visualiza[cç]\w+|visualizzazioni|просмотр\w*"
    r"|閲覧数|次?(?:阅读|浏览)量?"
)
# "100 years ago" is more often a fact.
_UNIT = (
    r"(?:se[ckg]|min|h[oe]u?r|hr|stunde|or[ae]|day|tag|jour|d[ií]a|giorn|week|woche|sema|settiman|month|monat"
    r"|mois|m[eê]s|сек|мин|час|день|дня|дней|недел|месяц)\w*"
)
_AGE = (
    rf"(?:about )?(?:\d+|an?|one) {_UNIT} (?:ago|fa|назад)|just now|\d+ ?(?:秒|分钟?|時間|小时|日|天)前"
    rf"|(?:vor|il y a|hace|há) (?:\d+|eine[mr]|un[ea]?|uma?) {_UNIT}"
)

_is_volatile = re.compile(
    r"\W*+(?:"
    rf"{_PAGE}(?:{_UPDATED}){_ON}(?:(?=.*(?:\d{{4}}|\d:\d\d)){_MOMENT}|\W*+(?:{_AGE})?)(?: ?by \S+(?: \S+)?)?"
    rf"|(?:{_PAGE}(?:{_MADE}){_ON}|(?:server|current) time(?: is)?)(?=.*(?:{_CLOCK}|\d{{9}})){_MOMENT}"
    rf"|{_PAGE}(?:{_MADE}|loaded|created) [ie][nm] [\d.,]+ ?(?:m?s|(?:milli)?se[ckg]\w*)(?:\D+\d+ queries)?"
    rf"|{_NUMBER} ?(?:{_VIEWS})|(?:{_VIEWS})\W*{_NUMBER}|(?:viewed|read) {_NUMBER} ?times"
    rf"|you are visitor (?:number|no)?\W*{_NUMBER}"
    r"|(?:cloudflare )?(?:request|ray|session|trace|correlation)[ -]?id\W+[\w-]{6,}"
    r")\W*",
    re.IGNORECASE,
).fullmatch
# With more words, or a full stop, it is a sentence.
_with_age = re.compile(rf"((?:\S+ ){{0,2}}?)\(?(?:{_AGE})\)?((?: by \S+| \w+)?)", re.IGNORECASE).fullmatch
_has_reading = re.compile(rf"{_CLOCK}|{_DURATION}|^[^\d:]+: ?\d[\d,. ]{{2,}}$", re.IGNORECASE).search
_parts = re.compile(r" [|·•] ").split

is_reading = re.compile(rf".*{_CLOCK}.*|\d[\d.,]*k?(?: \w+)?").fullmatch  # of a clock or a counter
_CURRENCY = r"(?:[$¢-¥₠-₿円元원]|\b(?:USD|EUR|GBP|CHF|Rs|kr|zł|Kč)\b\.?)"
has_price = re.compile(rf"{_CURRENCY} ?\d|\d ?{_CURRENCY}|^{_CURRENCY}$").search

_is_passing_parameter = re.compile(
    r"(?:utm_\w+|[fg]b?clid|_g[al]|_|cb|cache_?bust\w*|nocache|rand(?:om)?|[\w-]{0,20}(?:csrf|xsrf|nonce)[\w-]*"
    r"|(?:authenticity)?_?token|request_?id|x-(?:amz|goog)-[\w-]+|expires|signature)=.*"
    r"|(?:(?:v|t|ts|time|timestamp)=)?1\d{9}(?:\d{3})?",
    re.IGNORECASE,
).fullmatch
_is_version_parameter = re.compile(r"(?:v|ver|version|rev|t|ts|hash|itok)=.*|[\da-f.]+").fullmatch
_is_asset = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js)$", re.IGNORECASE).search
# Digits alone are a date or a number.
_hash_in_name = re.compile(
    r"(?<=[^/])(?:[._-](?=\d*[a-f])(?=[a-f]*\d)[\da-f]{8,64}|_hu_?[\da-f]{16,32})(?=[._][^/]{1,80}$)"
).sub
_hidden_email = re.compile(r"/cdn-cgi/l/email-protection#((?:[\da-f]{2})+)$").search
_edits = re.compile(r"/_?edit/.+\.(?:mdx?|rst|adoc|html)$|[?&]action=edit\b").search
_source_file = re.compile(
    r"/(?:blob|tree|raw|commits|src)/.+?/([^/]+?)(?:/_?index)?\.(?:mdx?|rst|adoc)$"
).search
_says_edit = re.compile(
    r"\W*(?:(?:edit|improve) this (?:page|doc\w*)|edit on \w+|view page source)", re.IGNORECASE
).match


def stable_text(line: str, *, follows_main: bool) -> str:
    """What is compared of a line. After the page's <main>, a clock or a counter needs no known label."""
    if len(line) > 2 * SHORT_LINE:
        return line
    return " | ".join(filter(None, (_stable_part(part, follows_main) for part in _parts(line))))


def _stable_part(part: str, follows_main: bool) -> str:
    if len(part) > SHORT_LINE or has_price(part):
        return part
    if _is_volatile(part):
        return ""
    if around := _with_age(part):
        return "".join(around.groups()).strip()
    return re.sub(r"\d[\d.,]*", "0", part) if follows_main and _has_reading(part) else part


def stable_address(url: str) -> str:
    """Without tokens, tracking and cache busting. In a link to a page or a download, `v=2` is a fact."""
    if len(url) > _LONGEST_ADDRESS:
        return url
    if hidden := _hidden_email(url):  # Cloudflare encodes it with a new key each time
        key, *codes = bytes.fromhex(hidden[1])
        return "mailto:" + bytes(code ^ key for code in codes).decode(errors="replace")
    url, mark, fragment = url.partition("#")
    path, _, query = url.partition("?")
    kept = [each for each in query.split("&") if each and not _is_passing_parameter(each)]
    if _is_asset(path):
        path, kept = _hash_in_name("", path), [each for each in kept if not _is_version_parameter(each)]
    return path + "?" * bool(kept) + "&".join(kept) + mark + fragment


def is_edit_link(text: str, target: str, page_url: str) -> bool:
    """Whether it leads to the page's own source, whose address may name a commit."""
    if len(target) > 2 * SHORT_LINE:
        return False
    source = _source_file(target)
    name = page_url.removesuffix("index.html").removesuffix(".html").rstrip("/").rpartition("/")[2]
    return bool(_edits(target) or _says_edit(text) or (source and unquote(source[1]) == unquote(name)))
