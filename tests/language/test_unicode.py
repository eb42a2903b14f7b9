import unicodedata

import pytest

from helixmemory.language.terms import fold
from helixmemory.language.unicode import normalized
from helixmemory.language.wording import wording


@pytest.mark.parametrize("text", ["Zu\u0308rich", "क\u093cिला", "Vie\u0323\u0302t", "ｶﾞｽ", "plain"])
@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_real_writing_is_normalized_as_usual(form, text):
    assert normalized(form, text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("between", ["", "\u200d"])
@pytest.mark.parametrize("read", [fold, wording])
def test_no_long_run_of_marks_is_ever_sorted(read, between, monkeypatch):
    runs, normalize = [], unicodedata.normalize

    def recording(form, text):
        runs.append(max(map(len, text.split("\u200d"))))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", recording)
    read("a" + f"\u0301\u0316{between}" * 49_999)

    assert 0 < max(runs) <= 32
