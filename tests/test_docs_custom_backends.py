"""The guide's examples make up a test module, so pytest collects them from here."""

import pytest

from tests.test_docs import examples

pytestmark = pytest.mark.anyio

exec("\n".join(examples("docs/custom-backends.md")), globals())
