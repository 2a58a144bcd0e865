"""Defines PostgreSQL's tables, and the steps that bring an older database up to them."""

from psycopg.types.json import Json

from storage import npz
from storage.postgres.database import Database
from storage.store import STORE_FORMAT

# A deleted person leaves a row with only an id and a sequence number, for replicas to catch up by.
# `header` is the record without its crops. JPEGs and floats do not compress, hence `external`.
FORMAT_1 = """
    create table facecca_galleries (
        name text primary key, token text not null, sequence bigint not null default 0);
    create table facecca_people (
        gallery text references facecca_galleries on delete cascade, id text,
        sequence bigint not null, header bytea, record bytea, views bytea,
        primary key (gallery, id));
    create index on facecca_people (gallery, sequence);
    create table facecca_checkpoints (
        gallery text primary key references facecca_galleries on delete cascade,
        data bytea not null);
    create table facecca_damaged (
        gallery text references facecca_galleries on delete cascade, id text, record bytea);
    create table facecca_records (
        kind text, name text, value json not null, primary key (kind, name));
    alter table facecca_people alter record set storage external, alter views set storage external;
    alter table facecca_checkpoints alter data set storage external
"""
# The history gives each recent change a random id, since a failover can repeat its number.
# The manifest lists who should be there, so that a lost row shows.
FORMAT_2 = """
    create table facecca_history (
        gallery text references facecca_galleries on delete cascade, sequence bigint,
        id text not null, primary key (gallery, sequence));
    insert into facecca_history select name, sequence, md5(random()::text) from facecca_galleries;
    create table facecca_manifest (
        gallery text references facecca_galleries on delete cascade, id text,
        primary key (gallery, id));
    insert into facecca_manifest select gallery, id from facecca_people where header is not null
"""
PUT_RECORD = """
    insert into facecca_records values (%s, %s, %s)
    on conflict (kind, name) do update set value = excluded.value
"""


def migrate(database: Database) -> None:
    """Create or upgrade the tables in one transaction. Replicas that start together take turns."""
    with database.transaction():
        database.run("select pg_advisory_xact_lock(hashtext('facecca'))")
        version = _version(database)
        npz.check_format(version, "The database", STORE_FORMAT)
        if version < STORE_FORMAT:
            for step in (FORMAT_1, FORMAT_2)[version:]:
                database.run(step)
            database.run(PUT_RECORD, ("service", "format", Json({"version": STORE_FORMAT})))


def _version(database: Database) -> int:
    """Return the database's format, which is 0 if it has none of our tables."""
    # Asked of the catalogue itself, as a cached answer could predate the lock.
    if not database.run(
        "select 1 from pg_tables "
        "where schemaname = current_schema and tablename = 'facecca_records'"
    ):
        return 0
    [(value,)] = database.run(
        "select value from facecca_records where kind = 'service' and name = 'format'"
    )
    return int(value["version"])
