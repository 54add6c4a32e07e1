import random
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.mediator.model import read_model
from tucuxi_scrapy.relevance.chains import Chainer
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.schemas.clustering import global_classes
from tucuxi_scrapy.schemas.ddl import read_ddl
from tucuxi_scrapy.schemas.names import words_of
from tucuxi_scrapy.schemas.proposal import format_proposal
from tucuxi_scrapy.schemas.reading import read_schemas
from tucuxi_scrapy.schemas.terms import derive_thesaurus
from tucuxi_scrapy.thesaurus.reading import read_thesaurus
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn

UNIVERSITY = sorted(Path(__file__).parent.glob("*.sql"))
CAMPUS = """Our university welcomes new students each autumn. Every course is taught by a professor of the
faculty, and undergraduates meet their lecturers in small seminars. The department lists its research staff,
and the tuition fees that a student pays."""
RECIPE = """Melt the butter in a pan and soften the onion and garlic. Stir in the rice, add the broth a ladle
at a time, and finish with cheese and pepper. Serve the risotto as a first course, with a salad."""
DUMPS = {
    "postgres": """\\restrict x
CREATE FUNCTION f() RETURNS void AS $$ CREATE TABLE no (x int); $$ LANGUAGE sql;
CREATE TABLE public.owner (id integer NOT NULL, name character varying(9));
CREATE TABLE public.pet (id integer, owner_id integer);
COPY public.owner (id, name) FROM stdin;
1\tO'Hara
\\.
ALTER TABLE public.pet OWNER TO vet;
ALTER TABLE ONLY public.pet ADD CONSTRAINT k PRIMARY KEY (id);
ALTER TABLE ONLY public.pet ADD CONSTRAINT f FOREIGN KEY (owner_id) REFERENCES public.owner(id);""",
    "mysql": """/*!40101 SET NAMES utf8 */;
CREATE TABLE `owner` (`id` int unsigned AUTO_INCREMENT, `name` text COMMENT 'it\\'s') ENGINE=InnoDB;
CREATE TABLE `pet` (`id` int, `owner_id` int, PRIMARY KEY (`id`), KEY `k` (`owner_id`),
  CONSTRAINT `f` FOREIGN KEY (`owner_id`) REFERENCES `owner` (`id`)) DEFAULT CHARSET=utf8mb4;""",
    "sql server": """CREATE TABLE [dbo].[owner] ([id] [int] IDENTITY(1,1), [name] [nchar](9)) ON [PRIMARY]
GO
CREATE TABLE [dbo].[pet] ([id] [int], [owner_id] [int], CONSTRAINT [k] PRIMARY KEY CLUSTERED ([id] ASC))
GO
ALTER TABLE [dbo].[pet] WITH CHECK ADD CONSTRAINT [f] FOREIGN KEY([owner_id]) REFERENCES [dbo].[owner] ([id])
GO""",
    "oracle": """CREATE TABLE owner (id NUMBER(9), name VARCHAR2(9 BYTE)) TABLESPACE users PCTFREE 10;
CREATE TABLE pet (id NUMBER PRIMARY KEY, owner_id NUMBER CONSTRAINT f REFERENCES owner (id));""",
    "typed": """create table owner (id, name)
create table pet (id int primary key, owner_id int, key by_owner (owner_id))
alter table pet add foreign key (OWNER_ID) references owner""",
}


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def proposal(sources, path):
    schemas = read_schemas(sources)
    path.parent.mkdir(exist_ok=True)
    path.write_text(format_proposal(schemas, global_classes(schemas), path.parent), "utf-8")
    return path


def relations(sources, kind):
    concepts = derive_thesaurus(read_schemas(sources), []).concepts
    return {(concept.term, concepts[other].term) for concept in concepts for other in getattr(concept, kind)}


@pytest.mark.parametrize("dialect", DUMPS)
def test_dialects_give_the_same_tables(dialect):
    owner, pet = read_ddl(DUMPS[dialect], "vet")
    assert (owner.name, owner.columns) == ("owner", ["id", "name"])
    assert (pet.columns, pet.key, pet.references) == (["id", "owner_id"], ["id"], [(["owner_id"], "owner")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CREATE TABLE a (x int);\nCREATE TABLE b (x int,", "line 2"),
        ("CREATE TABLE a (x int DEFAULT 'open);", "never closed"),
        ("Dear all", "defines no table"),
        ("\x1b[31mCREATE TABLE a (x int);", "colour codes"),
        ("SQLite format 3\0" + "x" * 200, "Cannot read the database"),
    ],
)
def test_bad_sources_are_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.sql").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_schemas([tmp_path / "bad.sql"])


@pytest.mark.parametrize("name", ["dept_addresses", "DeptAddr", "DEPARTMENT ADDRESS", "departmentAddress"])
def test_names_are_split_and_written_out(name):
    assert words_of(name) == ("department", "address")


def test_words_that_were_run_together_are_split_into_common_nouns():
    assert [words_of(name) for name in ("LINENUMBER", "orderstatus", "carpet")] == [
        ("line", "number"),
        ("order", "status"),
        ("carpet",),
    ]


@pytest.mark.parametrize("sources", [UNIVERSITY, UNIVERSITY[::-1]])
def test_the_university_classes_come_together(sources):
    clusters = {frozenset(c.name for c in found.mappings) for found in global_classes(read_schemas(sources))}
    assert clusters == {
        frozenset({"Student", "University_Student", "School_Member"}),
        frozenset({"Professor", "Research_Staff"}),
        frozenset({"Course", "Section"}),
    }


def test_relations_come_from_schemas_and_from_wordnet(tmp_path):
    assert {("professor", "person"), ("university student", "student")} <= relations(UNIVERSITY, "broader")
    assert {("research staff", "department"), ("room", "section")} <= relations(UNIVERSITY, "related")
    script = (
        "CREATE TABLE ship (id PRIMARY KEY); CREATE TABLE prize (id PRIMARY KEY REFERENCES ship, created_at);"
    )
    assert relations([database(tmp_path / "navy.db", script)], "broader") == {("prize", "ship")}


def test_synonyms_are_one_concept(tmp_path):
    path = database(tmp_path / "a.db", "CREATE TABLE cars (id); CREATE TABLE automobiles (id);")
    (concept,) = derive_thesaurus(read_schemas([path]), []).concepts
    assert (concept.term, [label.text for label in concept.labels]) == ("automobile", ["car"])


def test_unrelated_tables_stay_apart(tmp_path):
    paths = [database(tmp_path / f"{n}.db", f"CREATE TABLE {n} (id, name)") for n in ("volcano", "invoice")]
    assert global_classes(read_schemas(paths)) == []


def test_the_command_gives_a_thesaurus_that_tells_a_campus_from_a_recipe(tucuxi, tmp_path):
    tucuxi.run("derive", *UNIVERSITY, "-o", "terms.txt", "--model", "model.toml")
    thesaurus, lexicon = read_thesaurus(str(tmp_path / "terms.txt")), load_lexicon()
    chainer, scorer = Chainer(lexicon, thesaurus), ConceptScorer(lexicon, thesaurus)
    pages = (parse_html("https://example.org/", f"<p>{text}</p>") for text in (CAMPUS, RECIPE))
    campus, recipe = (scorer.score(chainer.read(page.blocks(), "en")).score for page in pages)
    assert recipe < 0.5 < campus

    model = tmp_path / "model.toml"
    for schema in read_schemas(UNIVERSITY):
        for local in schema.classes:
            (tmp_path / f"{local.name}.csv").write_text(",".join(local.columns))
    model.write_text(model.read_text().replace("# csv =", "csv ="))
    assert read_model(model).classes["any_course"].sources["Section"]["name"] == "section_name"
    tucuxi.run("derive", *UNIVERSITY, "--model", "model.toml", status=InputError.exit_status)


def test_a_proposal_from_real_sources_loads_and_can_be_derived_from(tmp_path):
    examples = [
        Example(f"https://example.org/{name}", f"<h1>{name}</h1><b>{size}</b>", [{"name": name, "pop": size}])
        for name, size in (("Peru", "34"), ("Chad", "19"))
    ]
    (wrapper := tmp_path / "countries.json").write_text(learn(examples).to_json())
    atlas = database(tmp_path / "atlas.db", "CREATE TABLE Countries (id, country_name TEXT, population INT)")
    first = proposal([wrapper, atlas], tmp_path / "one" / "model.toml")
    for path in (first, proposal([first], tmp_path / "again.toml")):
        (country,) = read_model(path).classes.values()
        assert country.sources == {
            "countries": {"name": "name", "population": "pop"},
            "atlas_Countries": {"id": "id", "name": "country_name", "population": "population"},
        }
        assert country.columns["population"].type == "integer"


def test_url_from_relates_tables_and_follows_a_renaming(tmp_path):
    example = Example("https://example.org/", "<h1>Peru</h1>", [{"link": "Peru"}])
    (tmp_path / "w.json").write_text(learn([example]).to_json())
    (model := tmp_path / "m.toml").write_text(
        'tables.atlas = { wrapper = "w.json", url = "https://example.org/" }\n'
        'tables.volcano = { wrapper = "w.json", url_from = "Atlas.link" }'
    )
    assert ("volcano", "atlas") in relations([model], "related")
    other = database(tmp_path / "a.db", "CREATE TABLE atlas (id)")
    assert (
        read_model(proposal([other, model], tmp_path / "p.toml")).tables["volcano"].url_from == "m_atlas.link"
    )


@pytest.mark.parametrize("seed", range(10))
def test_names_stay_text_in_toml(tmp_path, seed):
    name = "ship" + "".join(random.Random(seed).choices("\"'\\\n\x7f\x1b#[]=. é😀", k=8))
    script = f"CREATE TABLE `{name}` (name, `cargo{name}`)"
    path = proposal([database(tmp_path / f"{n}.db", script) for n in "ab"], tmp_path / "model.toml")
    written = tomllib.loads(path.read_text("utf-8"))
    assert list(written["tables"]) == [name, f"b_{name}"]
    (united,) = written["classes"].values()
    assert list(united["sources"][name].values()) == ["name", f"cargo{name}"]
