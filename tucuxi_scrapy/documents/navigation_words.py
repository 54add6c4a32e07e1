"""The words and signs with which authors label their navigation."""

import re
from functools import lru_cache
from typing import Literal

Direction = Literal["next", "previous", "up"]

_WORDS: dict[Direction, str] = {
    "next": """next|forward|continue|weiter|nächste[sr]?|vor|suivante?|siguiente|següent|seguinte|próxim[oa]
        |avanti|successiv[oa]|prossim[oa]|volgende|nästa|næste|neste|seuraava|další|následující|ďalej|ďalšia
        |dalej|następn[ay]|következő|înainte|următor\\w*|sonraki|ileri|tolesnis|kitas|naprej|sljedeća|далее
        |вперед|вперёд|след\\w*|далі|наступн\\w+|напред|επόμεν\\w+|التالي|הבא|بعدی|अगला|ถัดไป|tiếp|berikutnya
        |selanjutnya|次|次へ|次の\\w+|下一\\w|下页|下頁|다음""",
    "previous": """prev|previous|zurück|vorherige[sr]?|précédente?|anterior|indietro|precedente|vorige
        |föregående|forrige|edellinen|předchozí|späť|wstecz|poprzedni\\w?|előző|înapoi|önceki|ankstesnis|nazaj
        |prethodna|назад|пред|предыдущ\\w+|попередн\\w+|προηγούμεν\\w+|السابق|הקודם|قبلی|पिछला|ก่อนหน้า|trước
        |sebelumnya|前|前へ|前の\\w+|戻る|上一[页頁章节節]|上页|上頁|이전""",
    "up": """up|contents|toc|table of contents|nach oben|inhalt|inhaltsverzeichnis|niveau supérieur|sommaire
        |table des matières|subir|índice|índice general|sumário|risali|indice|sommario|inhoud|inhoudsopgave
        |innehåll|indhold|innhold|sisällys|obsah|nahoru|spis treści|tartalom|cuprins|içindekiler|turinys
        |наверх|содержание|оглавление|зміст|περιεχόμενα|المحتويات|目次|上に戻る|目录|目錄|上一级|목차|차례""",
}
_ARROWS: dict[Direction, set[str]] = {"next": set(">\u203a»→⟩▶"), "previous": set("<\u2039«←⟨◀")}
_MORE_WORDS = 1  # as in "next chapter"; a longer label is a title
_PREFIX = r"(?:(?:go|back|return) to (?:the )?|p[aá]g\w+ )?"
_PATTERNS = {
    direction: re.compile(_PREFIX + "(?:" + re.sub(r"\n *", "", words) + r")\b")
    for direction, words in _WORDS.items()
}
_may_be_navigation = re.compile("|".join(pattern.pattern for pattern in _PATTERNS.values())).match
_letters = re.compile(r"[^\W\d_]+").findall

names_post = re.compile(
    r"(?<![a-z])(?:posts?|older|newer|article|story|entry|beitrag|artikel|billet|entrada|artículo|articolo"
    r"|artigo|článek|příspěvek|wpis|запись|статья|message|thread|product|photo)(?![a-z])|記事|投稿|[上下]一篇",
    re.IGNORECASE,
).search
is_numbered = re.compile(
    r"(?:[^\W\d]+\.?\s)?(?:\d{1,2}|[A-Z]|[IVX]+)(?:(?:\.\d+)+\.?|[.:)])\s|\d{1,2}\s+[^\W\d]|第\s*\w+\s*[章节節]"
    r"|(?i:chapter|part|section|appendix|kapitel|chapitre|cap[ií]t[uo]lo|kapitola|глава)\s+\d"
).match


def words_of(text: str) -> list[str]:
    return _letters(text.casefold())


@lru_cache(maxsize=8192)
def direction_of(label: str) -> Direction | None:
    """Where a link with this label leads, if it is navigation."""
    words = words_of(label.partition(":")[0])
    if not words:
        sign = label.strip("[] \xa0\n")
        return next((direction for direction, arrows in _ARROWS.items() if sign in arrows), None)
    if not _may_be_navigation(phrase := " ".join(words)):
        return None
    for direction, pattern in _PATTERNS.items():
        match = pattern.match(phrase)
        if match and len(phrase[match.end() :].split()) <= (0 if direction == "up" else _MORE_WORDS):
            return direction
    return None
