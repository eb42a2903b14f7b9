from helixmemory.ledger.reading.lookups import under


def test_ids_under_a_prefix_come_oldest_first_and_only_from_the_user_named(store):
    for id, user_id in [
        ("ab-2", "a\0"),
        ("ab-1", "a\0"),
        ("ac-1", "a\0"),
        ("ab-3", "a"),
        ("a", "a"),
    ]:
        store.add("Tea", id=id, user_id=user_id)
    database = store._portal.run(store._target._handle.runtime()).ledger.database

    found = [[each.id for each in under(database, "ab", user)] for user in ("a\0", "a", None)]

    assert found == [["ab-2", "ab-1"], ["ab-3"], ["ab-2", "ab-1", "ab-3"]]
