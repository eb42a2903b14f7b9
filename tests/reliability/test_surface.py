from abc import ABC, abstractmethod

import click
import pytest

from tests.reliability import surface


def test_nothing_public_is_removed_or_changed_incompatibly():
    assert surface.breaches(surface.load(), surface.read()) == []


def test_nothing_is_public_that_the_pin_does_not_list():
    """To promise more: python -m tests.reliability.surface"""
    assert surface.read().keys() - surface.load().keys() == set()


def breaches(old, new):
    return surface.breaches(surface.describe("it", old), surface.describe("it", new))


def pinned(text, limit=10, *, user, tags=None): ...
async def awaited(text, limit=10, *, user, tags=None): ...


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        (lambda text, limit=10, more=1, *, user=None, tags=None, extra=None: 0, []),
        (lambda text, limit=10, *, user: 0, ["does not take tags"]),
        (lambda text, limit=10, *, user, tags=None, key: 0, ["requires key"]),
        (lambda text, limit=5, *, user, tags=None: 0, ["the default of limit was 10, and is 5"]),
        (
            lambda text, *, limit=10, user, tags=None: 0,
            ["its arguments no longer begin with ['text', 'limit']"],
        ),
        (awaited, ["was blocking, and is async"]),
    ],
)
def test_the_pin_tells_an_addition_from_a_breach(changed, found):
    assert breaches(pinned, changed) == [f"it: {breach}" for breach in found]


def test_the_pin_notices_a_lost_method_or_base_and_a_new_duty():
    class Old(ABC, LookupError):
        def get(self): ...

    class New(ABC, Exception):
        @abstractmethod
        def put(self): ...

    assert breaches(Old, New) == ["it.get is gone", "it: has no LookupError", "it: requires put()"]


def test_the_pin_notices_a_lost_command_or_option():
    old = click.Group(commands=[click.Command("add")], params=[click.Option(["--user", "-u"])])
    new = click.Group(params=[click.Option(["--user"]), click.Option(["--new"])])

    found = surface.breaches(surface.commands("x", old), surface.commands("x", new))

    assert found == ["$ x add is gone", "$ x: does not take -u"]
