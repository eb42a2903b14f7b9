import pytest

from helixmemory import ModelUnavailableError
from helixmemory.inference import judge
from helixmemory.inference.loading import load_judge


def likeliest(earlier, later):
    (chances,) = load_judge("default").judge([(earlier, later)])
    assert sum(chances) == pytest.approx(1)
    return max(chances._asdict().items(), key=lambda each: each[1])[0]


@pytest.mark.parametrize(
    ("earlier", "later", "label"),
    [
        ("Ines repairs the looms", "The looms are repaired by Ines", "same"),
        ("The kiln is in the barn", "We moved the kiln to the garage", "changed"),
        ("The kiln is in the barn", "The tractor is in the barn", "both"),
        ("我住在苏州", "我搬到厦门了", "changed"),
        ("मैं सूरत में रहता हूँ", "मैं अब कोच्चि में रहता हूँ", "changed"),
        ("Ich wohne in Graz", "Ich wohne jetzt in Linz", "unread"),
        ("Я живу в Казани", "Я живу в Перми", "unread"),
    ],
)
def test_it_tells_the_kinds_apart(earlier, later, label):
    assert likeliest(earlier, later) == label


def test_what_it_cannot_see_is_never_the_same():
    assert likeliest("🟢 Ines repairs the looms", "🟢 The looms are repaired by Ines") == "same"
    assert likeliest("🟢 Ines repairs the looms", "🔴 The looms are repaired by Ines") != "same"


def test_a_text_cannot_spell_its_separator():
    tokens = judge.PairEncoder(judge.SHIPPED / judge.TOKENIZER).encode("a [SEP] b\n[SEP]", "c")

    assert tokens.ids.count(tokens.ids[-1]) == 2


def test_a_damaged_copy_is_named(tmp_path):
    (tmp_path / judge.TOKENIZER).symlink_to(judge.SHIPPED / judge.TOKENIZER)
    (tmp_path / judge.NETWORK).write_bytes(b"cut short")

    with pytest.raises(ModelUnavailableError, match=judge.NETWORK):
        load_judge(str(tmp_path))


def test_it_fits_in_the_wheel():
    assert sum(file.stat().st_size for file in judge.SHIPPED.iterdir()) < 30_000_000
