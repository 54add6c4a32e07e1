import random
import sqlite3
import tomllib
from contextlib import closing

import pytest

from tucuxi_scrapy.mediator.model import read_model
from tucuxi_scrapy.schemas.clustering import global_classes
from tucuxi_scrapy.schemas.ddl import read_ddl
from tucuxi_scrapy.schemas.proposal import format_proposal
from tucuxi_scrapy.schemas.reading import Schema, read_schemas

CLINIC = """
CREATE TABLE patient (id INT PRIMARY KEY, email TEXT UNIQUE, postal_code INT, weight INT);
CREATE TABLE visit (id INT PRIMARY KEY, patient_id INT REFERENCES patient, visit_date TEXT, room TEXT);
CREATE TABLE prescription (visit_id INT REFERENCES visit, dose REAL, drug TEXT);
"""
SURGERY = """
CREATE TABLE Patients (PatientId INT PRIMARY KEY, Weight REAL, PostalCode TEXT, EmailAddress TEXT);
CREATE TABLE Slots (SlotId INT PRIMARY KEY, Who INT REFERENCES Patients, SlotDate TEXT, Minutes INT);
CREATE TABLE Prescriptions (Slot INT REFERENCES Slots, Dose REAL, Drug TEXT);
CREATE TABLE Holidays (HolidayDate TEXT, Minutes INT);
"""


def classes_of(*scripts):
    return global_classes([Schema(read_ddl(script, f"s{n}"), {}) for n, script in enumerate(scripts)])


def class_of(*columns):
    (found,) = classes_of(*(f"CREATE TABLE member ({listed})" for listed in columns))
    return found


def paired(found):
    first, second = found.mappings.values()
    return {(first[name], second[name]) for name in first.keys() & second.keys()}


@pytest.mark.parametrize("seed", range(10))
def test_equal_names_are_never_split(seed):
    rng = random.Random(seed)
    names = ["postal_code", "created_at", "name", "member_name", "url", "club", "phone", "telephone", "x1"]
    types = ["INT", "TEXT", "DECIMAL(5, 2)", "BOOLEAN", "DATE"]
    tables = [", ".join(f"{name} {rng.choice(types)}" for name in rng.sample(names, 6)) for _ in range(4)]
    placed = {pair for mapping in class_of(*tables).mappings.values() for pair in mapping.items()}
    assert len(placed) == len({column for _, column in placed})


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("zip_code", "PostalCode", {("zip_code", "PostalCode")}),
        ("date_of_birth", "birth_date", {("date_of_birth", "birth_date")}),
        ("photo", "picture", {("photo", "picture")}),
        ("phone", "home_phone, phone_type", {("phone", "home_phone")}),
        ("phone", "home_phone, work_phone", set()),
        ("name", "first_name, last_name", set()),
        ("address", "email_address", set()),
        ("billing_city", "shipping_city", set()),
        (
            "M_FEE, M_CITY, M_ACCTBAL",
            "fee, account_balance",
            {("M_FEE", "fee"), ("M_ACCTBAL", "account_balance")},
        ),
    ],
)
def test_other_names_pair_only_if_one_reading_is_left(ours, theirs, expected):
    assert paired(class_of(ours, theirs)) == expected


def test_tables_match_by_their_place_among_foreign_keys():
    def members(*scripts):
        return {tuple(local.name for local in found.mappings) for found in classes_of(*scripts)}

    by_name = {("patient", "Patients"), ("prescription", "Prescriptions")}
    assert members(CLINIC, SURGERY) == by_name | {("visit", "Slots")}
    unlinked = SURGERY.replace(" REFERENCES Patients", "").replace(" REFERENCES Slots", "")
    assert members(CLINIC, unlinked) == by_name


@pytest.mark.parametrize(
    ("ours", "theirs", "key"),
    [
        ("fee REAL, city TEXT, email TEXT UNIQUE", "fee REAL, city TEXT, email TEXT", "email"),
        ("passport TEXT PRIMARY KEY", "passport TEXT", "passport"),
        ("fee REAL, name TEXT", "fee REAL, name TEXT", None),
        ("fee REAL UNIQUE", "fee REAL UNIQUE", None),
        ("id TEXT PRIMARY KEY", "id TEXT PRIMARY KEY", None),
        ("name TEXT UNIQUE", "name TEXT, year INT, PRIMARY KEY (name, year)", None),
    ],
)
def test_a_key_identifies_rows(ours, theirs, key):
    assert class_of(ours, theirs).key == key


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE a (x TEXT UNIQUE)",
        "CREATE TABLE `a` (x TEXT, UNIQUE KEY `k` (`x`))",
        "CREATE TABLE a (x TEXT); CREATE UNIQUE NONCLUSTERED INDEX k ON a (x) WITH (FILLFACTOR = 90)",
        "CREATE TABLE a (x TEXT UNIQUE, y TEXT); CREATE UNIQUE INDEX partial ON a (y) WHERE x IS NULL",
        "GRANT CREATE TABLE TO b; CREATE TABLE a (x TEXT); ALTER TABLE a ADD (y INT, UNIQUE (x) ENABLE)",
    ],
)
def test_uniqueness_is_read_however_it_is_declared(script):
    (table,) = read_ddl(script, "s")
    assert table.unique == [["x"]]


def test_a_type_is_not_told_by_a_part_of_its_name():
    (table,) = read_ddl("CREATE TABLE `a` (size ENUM('S', 'M'), enable INT, spot POINT, fee DECIMAL)", "s")
    assert [kind.type for kind in table.kinds.values()] == ["text", "integer", "text", "number"]


def test_the_proposal_merges_rows_whose_columns_differ_in_type(tucuxi, tmp_path):
    scripts = {
        "clinic.db": CLINIC + "INSERT INTO patient VALUES (1, 'ana@example.org', 4000, 61);",
        "surgery.db": SURGERY + "INSERT INTO Patients VALUES (1, 80.5, 'N1 9GU', 'bo@example.org'),"
        "(2, 60, '4000', 'ana@example.org');",
    }
    for name, script in scripts.items():
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.executescript(script)
    tucuxi.run("derive", *scripts, "--model", "model.toml")
    model = tmp_path / "model.toml"
    model.write_text(model.read_text().replace("# key =", "key ="))
    found = tucuxi.run("query", "model.toml", "SELECT postal_code, weight FROM any_patient ORDER BY email")
    assert found.stdout.split()[2:] == ["4000", "61.0", "N1", "9GU", "80.5"]


def test_a_models_own_types_and_classes_outlast_a_proposal(tmp_path):
    (tmp_path / "ship.csv").write_text("name,tons,crew\nAda,12,3\n")
    (tmp_path / "old.toml").write_text(
        'tables.ship = { csv = "ship.csv", types = { tons = "integer", crew = "integer" } }\n'
        'classes.fleet.sources.ship = { tons = "tons" }'
    )
    (tmp_path / "new.sql").write_text("CREATE TABLE ships (name TEXT, tons TEXT)")
    schemas = read_schemas([tmp_path / "old.toml", tmp_path / "new.sql"])
    text = format_proposal(schemas, global_classes(schemas), tmp_path)
    (path := tmp_path / "model.toml").write_text(text.replace('# csv = "ships.csv"', 'csv = "ship.csv"'))
    assert tomllib.loads(text)["tables"]["ship"]["types"] == {"tons": "integer", "crew": "integer"}
    assert read_model(path).classes["any_ship"].columns["ton"].type == "integer"


def test_each_source_keeps_its_own_identifiers():
    first, second = class_of(*["member_id INT PRIMARY KEY, name TEXT, phone TEXT"] * 2).mappings.values()
    assert first.keys() & second.keys() == {"name", "phone"}
