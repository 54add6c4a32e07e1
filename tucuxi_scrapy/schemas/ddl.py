"""Reads tables from SQL, and skips the rest of a dump."""

import logging
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.local import LocalClass

MAX_CHARACTERS = 5_000_000
_DIALECTS = ("postgres", "mysql", "tsql", "sqlite", "oracle")
# What a database's client reads, not its server: rows after COPY, backslash commands, GO and "/".
_CLIENT_COMMAND = re.compile(
    r"^(?:COPY\b.*FROM stdin;(?s:.*?)(?:^\\\.|\Z)|\\[a-z].*|[ \t]*(?:GO|/)[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_TABLE = re.compile(r"(?:CREATE(?: OR REPLACE| UNLOGGED| FOREIGN)?|ALTER) TABLE\b")
_UNIQUE_INDEX = re.compile(r"CREATE UNIQUE INDEX\b")
_WANTED = {"REFERENCES", "PRIMARY KEY", "UNIQUE", "COLUMN"}
_UNWANTED = {"CHECK", "CONSTRAINT", "FOR", "GENERATED", "INDEX", "KEY"}  # also follow ADD
# How a constraint is stored or enforced, which sqlglot reads only in some places.
_CONSTRAINT_OPTIONS = {"CLUSTERED", "NONCLUSTERED", "ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "RELY"}
_BEFORE_NAME = {"(", ",", ".", "ADD", "COLUMN", "CONSTRAINT", "EXISTS", "ON", "REFERENCES", "TABLE"}
_DEPTH = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of each dialect that does not fit


class _UnreadableError(Exception):
    """Its argument is the line where the statement starts."""


def read_ddl(text: str, source: str) -> list[LocalClass]:
    """The tables, read in the first dialect that can parse them all."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it has over {MAX_CHARACTERS:,} characters; dump the schema without its rows")
    if "\x1b[" in text:
        raise InputError("there are a terminal's colour codes; save it without colours")
    text = _CLIENT_COMMAND.sub(lambda found: ";" + "\n" * found[0].count("\n"), "\n".join(text.splitlines()))
    lines = []
    for dialect in map(Dialect.get_or_raise, _DIALECTS):
        try:
            parser = dialect.parser(error_level=ErrorLevel.IMMEDIATE)
            parsed = (_parse(parser, part, text) for part in _statements(dialect.tokenize(text)))
            return _classes(list(filter(None, parsed)), source)
        except _UnreadableError as error:
            lines.append(error.args[0])
        except TokenError:
            continue
    if not lines:
        raise InputError("a quotation or comment is never closed; close it")
    raise InputError(f"the statement at line {max(lines)} is no SQL that Tucuxi reads; correct or remove it")


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Those that define columns or keys. A typed file may lack its semicolons."""
    tokens = tokens[:1] + [token for before, token in pairwise(tokens) if not _is_option(before, token)]
    starts = [n for n, token in enumerate(tokens) if token.token_type in (TokenType.CREATE, TokenType.ALTER)]
    starts = sorted(starts + [n for n, token in enumerate(tokens) if token.token_type == TokenType.SEMICOLON])
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        part = tokens[start:end]
        words = [token.text.upper() for token in part]
        opening = " ".join(words[:4])
        if _UNIQUE_INDEX.match(opening) and "WHERE" not in words:
            yield _without_storage(part)
        elif not _TABLE.match(opening):
            continue
        elif words[0] == "CREATE" and "(" in words:  # GRANT CREATE TABLE has no columns
            yield _without_storage(part)
        elif "ADD" in words and (_WANTED & set(words) or not _UNWANTED & set(words)):
            yield from _additions(part, words.index("ADD") + 1)


def _is_option(before: Token, token: Token) -> bool:
    is_bare = token.token_type not in (TokenType.IDENTIFIER, TokenType.STRING)
    return is_bare and token.text.upper() in _CONSTRAINT_OPTIONS and before.text.upper() not in _BEFORE_NAME


def _additions(tokens: list[Token], start: int) -> Iterator[list[Token]]:
    """Oracle's `ADD (a, b)` as `ADD a` and `ADD b`."""
    if start == len(tokens) or tokens[start].token_type != TokenType.L_PAREN:
        yield tokens
        return
    listed = _without_storage(tokens[start:])[1:-1]
    depths = accumulate(_DEPTH.get(token.token_type, 0) for token in listed)
    commas = [n for n, depth in enumerate(depths) if not depth and listed[n].token_type == TokenType.COMMA]
    for before, end in pairwise([-1, *commas, len(listed)]):
        yield tokens[:start] + listed[before + 1 : end]


def _without_storage(tokens: list[Token]) -> list[Token]:
    """Dialects differ most in what follows the columns, and only INHERITS matters there."""
    depths = accumulate(_DEPTH.get(token.token_type, 0) for token in tokens)
    for end, (token, depth) in enumerate(zip(tokens, depths, strict=True), 1):
        is_closed = token.token_type == TokenType.R_PAREN and not depth
        if is_closed and [following.text.upper() for following in tokens[end : end + 1]] != ["INHERITS"]:
            return tokens[:end]
    return tokens


def _parse(parser: Parser, tokens: list[Token], text: str) -> exp.Create | exp.Alter | None:
    try:
        statement = parser.parse(tokens, text)[0]
    except (ParseError, RecursionError):
        statement = None
    if isinstance(statement, exp.Create | exp.Alter):
        return statement
    words = {token.text.upper() for token in tokens}
    if words & (_WANTED | {"CREATE"}) == {"UNIQUE"} or tokens[1].token_type == TokenType.UNIQUE:
        return None  # it could only suggest a key, which is no reason to refuse the file
    raise _UnreadableError(tokens[0].line)


def _classes(statements: list[exp.Create | exp.Alter], source: str) -> list[LocalClass]:
    classes: dict[tuple[str, str], LocalClass] = {}
    by_name: dict[str, LocalClass] = {}
    for statement in sorted(statements, key=lambda statement: not _creates_table(statement)):
        if (table := statement.find(exp.Table)) is None:
            continue
        place = table.db.lower(), table.name.lower()
        if _creates_table(statement):
            classes[place] = by_name[place[1]] = local = LocalClass(table.name, source)
            for inherits in statement.find_all(exp.InheritsProperty):
                local.parents += [parent.name for parent in inherits.expressions]
            for parent in filter(None, (by_name.get(name.lower()) for name in local.parents)):
                local.columns += [column for column in parent.columns if column not in local.columns]
                local.kinds |= parent.kinds
            _add_definitions(local, statement.this.expressions)
        elif altered := classes.get(place) or by_name.get(place[1]):
            if isinstance(statement, exp.Alter):
                _add_definitions(altered, statement.actions)
            else:
                altered.unique.append(_names(list(statement.find_all(exp.Ordered))))
    return list(classes.values())


def _creates_table(statement: exp.Create | exp.Alter) -> bool:
    return isinstance(statement, exp.Create) and statement.kind == "TABLE"


def _add_definitions(local: LocalClass, parts: list[exp.Expr]) -> None:
    for part in parts:
        is_column = isinstance(part, exp.ColumnDef | exp.Identifier) and not _is_index(part)
        if is_column and part.name not in local.columns:
            local.columns.append(part.name)
            local.kinds[part.name] = _type_of(part.args.get("kind"))
        for key in part.find_all(exp.PrimaryKey, exp.PrimaryKeyColumnConstraint):
            listed = key.expressions or list(part.find_all(exp.Ordered))
            local.key = [part.name.lower()] if is_column else _names(listed)
        for unique in part.find_all(exp.UniqueColumnConstraint):
            listed = unique.this.expressions if unique.this else []
            local.unique.append([part.name.lower()] if is_column else _names(listed))
        for reference in part.find_all(exp.Reference):
            foreign = reference.find_ancestor(exp.ForeignKey)
            columns = _names(foreign.expressions) if foreign else [part.name.lower()]
            local.references += [(columns, table.name) for table in reference.find_all(exp.Table)]


def _type_of(declared: exp.DataType | None) -> Column:
    kinds = {
        "boolean": {exp.DataType.Type.BOOLEAN},
        "integer": exp.DataType.INTEGER_TYPES,
        "number": exp.DataType.REAL_TYPES,
    }
    return Column(
        next((kind for kind, types in kinds.items() if declared and declared.this in types), "text")
    )


def _is_index(part: exp.Expr) -> bool:
    """To other dialects, MySQL's `KEY by_name (name)` is a column of an unknown type."""
    kind = part.args.get("kind")
    return part.name.upper() in ("KEY", "INDEX") and kind is not None and kind.this.name == "USERDEFINED"


def _names(columns: list[exp.Expr]) -> list[str]:
    return [(column.find(exp.Identifier) or column).name.lower() for column in columns]
