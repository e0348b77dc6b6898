"""The store as one tenant has it, with statements that take no care of tenants themselves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import exists, func, select, text, union_all

from backtrail import AccessError, NotFoundError
from backtrail.store import Store, tables
from store.stored import incident, numbers, save
from tenants import rows

INCIDENTS = tables.incidents


@pytest.fixture
def store(tmp_path, on_each_database):
    with Store.open(tmp_path / "ws", create=True) as opened:
        save(opened, [incident(1), incident(2)])
        save(opened, [incident(2, tenant="b"), incident(3, tenant="b"), incident(4, tenant="b")], tenant="b")
        yield opened


def test_every_shape_of_query_reads_only_the_tenants_rows(store):
    other, ids = INCIDENTS.alias("other"), select(INCIDENTS.c.id)
    is_last = ~exists().where(other.c.time_ns > INCIDENTS.c.time_ns)
    counts = {
        ids: (2, 3),
        ids.where(INCIDENTS.c.tenant == "b"): (0, 3),
        ids.join(other, other.c.id == INCIDENTS.c.id): (2, 3),
        ids.where(is_last, INCIDENTS.c.time_ns == 2): (1, 0),
        select(ids.subquery()): (2, 3),
        select(ids.cte()): (2, 3),
        union_all(ids, ids): (4, 6),
        select(func.count()).select_from(INCIDENTS).group_by(INCIDENTS.c.tenant): (1, 1),
    }
    # Twice, so that each is also taken from the cache after the other tenant and the owner have run it.
    for query, expected in [*counts.items()] * 2:
        for tenant, count in zip(("acme", "b"), expected, strict=True):
            with store.database.reading() as whole, store.of_tenant(tenant).database.reading() as connection:
                whole.execute(query).all()
                assert len(connection.execute(query).all()) == count, str(query)
    assert numbers(store.incidents(with_linked=True)) == [1, 2, 2, 3, 4]


def test_updates_and_deletes_with_no_condition_leave_the_others_rows(store):
    before = rows("ws", "b")
    with store.of_tenant("acme").database.writing() as connection:
        assert connection.execute(INCIDENTS.update().values(kind="gone")).rowcount == 2
        for table in tables.metadata.sorted_tables:
            if "tenant" in table.c:
                connection.execute(table.delete())
    assert (rows("ws", "b"), any(rows("ws", "acme").values())) == (before, False)


CONFIG = {"tenant": "b", "id": "c", "change": 99, "body": b""}


@pytest.mark.parametrize(
    "attempt",
    [
        lambda c: c.execute(tables.configs.insert(), CONFIG),
        lambda c: c.execute(tables.configs.insert(), [CONFIG | {"tenant": "acme"}, CONFIG]),
        lambda c: c.execute(tables.configs.insert().values(CONFIG)),
        lambda c: c.execute(tables.configs.insert().values([CONFIG, CONFIG | {"id": "d"}])),
        lambda c: c.execute(tables.configs.update().values(tenant="z")),
        lambda c: c.execute(tables.configs.update(), {"tenant": "z"}),
        lambda c: c.execute(text("SELECT * FROM incidents")),
        lambda c: c.exec_driver_sql("SELECT * FROM incidents"),
        lambda c: c.execute(select(tables.hub_link)),
        lambda c: c.execute(tables.indexed.delete()),
    ],
)
def test_what_cannot_be_kept_to_the_tenant_is_refused(store, attempt):
    with pytest.raises(AccessError), store.of_tenant("acme").database.writing() as connection:
        attempt(connection)


def test_a_tenants_name_is_only_ever_text(store):
    @given(
        st.sampled_from(["' OR ''='", "%", "acme ", "ACME", "%(x)s", ":a", "?"]) | st.text("ab'\"%_;\\é", min_size=2)
    )
    def check(name):
        assert store.of_tenant(name).incidents() == []
        with pytest.raises(NotFoundError):
            store.of_tenant(name).incident("0")

    check()


def test_every_table_but_the_stores_own_has_a_tenant():
    """Scoping and purging go by this column."""
    lacking = {table.name for table in tables.metadata.sorted_tables if "tenant" not in table.c}
    assert lacking == {"alembic_version", "counter", "hub_link", "indexed"}
