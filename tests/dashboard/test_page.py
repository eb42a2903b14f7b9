"""The page's source, without a browser."""

import re
from typing import get_args

import pytest

from helixmemory.i18n import LANGUAGES
from helixmemory.server.dashboard.atlas import Hub
from helixmemory.server.dashboard.pages import STATIC, strings
from helixmemory.types.lifecycle import Action, ConsolidationReport, Order, State
from helixmemory.types.memory import Form, Kind, Source
from helixmemory.types.reports import BreakerState, Delivery
from helixmemory.types.results import BackendStatus, FusionCounts

SOURCE = "".join(p.read_text("utf-8") for p in STATIC.rglob("*.js") if p.parent.name != "vendor")


def choices(model, field):
    return get_args(model.model_fields[field].annotation)


def constant(name):
    """The strings in one of the page's lists, or the keys of one of its objects."""
    body = re.search(rf"const {name} = (.*?);\n", SOURCE, re.DOTALL)[1]
    return re.findall(r"(?m)^ +(\w+):" if body.startswith("{") else r'"(\w+)"', body)


#: What can follow each beginning in a key such as `kind_${kind}`.
FAMILIES = {
    "about": get_args(State),
    "action": get_args(Action),
    "backend": [*get_args(BackendStatus), "not_loaded"],
    "breaker": [state.replace("-", "_") for state in get_args(BreakerState)],
    "consolidation": choices(ConsolidationReport, "status"),
    "delivery": choices(Delivery, "status"),
    "family": constant("FAMILIES"),
    "hubs": choices(Hub, "kind"),
    "kind": Kind,
    "mode": ["globe", "flat"],
    "order": get_args(Order),
    "source": Source,
    "stage": FusionCounts.model_fields,
    "state": get_args(State),
    "view": constant("VIEWS"),
}


def test_the_page_and_the_catalogue_name_the_same_keys():
    plain = set(re.findall(r'\bt\(\s*"(\w+)"', SOURCE))
    families = set(re.findall(r"\bt\(\s*`(\w+)_\$", SOURCE))

    assert plain | {f"{f}_{each}" for f in families for each in FAMILIES[f]} == set(strings("en"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_placeholders_are_left_for_the_page(language):
    assert {"first", "last", "total"} == set(re.findall(r"{(\w+)}", strings(language)["range"]))


def test_the_page_knows_every_kind_and_form():
    assert constant("KINDS") == list(Kind)
    assert set(constant("ALL_BUT_OBSERVATIONS")) == set(Form) - {Form.OBSERVATION}


def test_each_vendored_file_has_its_licence():
    scripts = [path.name.removesuffix(".min.js") for path in STATIC.glob("vendor/*.js")]

    assert scripts
    assert sorted(scripts) == sorted(path.stem for path in STATIC.glob("vendor/*.LICENSE"))
