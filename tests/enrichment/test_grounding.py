from datetime import date

import pytest

from helixmemory.inference.chat import Rejected
from helixmemory.lifecycle.enrichment.exhibits import items_of
from helixmemory.lifecycle.enrichment.grounding import is_supported

LONG = "I booked cheap direct morning flights with extra legroom"


def holds(sentence, source):
    return is_supported(sentence, [source], ["Ana"], [date(2025, 3, 2)])


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("Ana is allergic to mango.", "I have a mango allergy"),
        ("The user bought 2 bikes.", "Yesterday I bought two bikes"),
        ("Ana's rent is 1200 euros.", "My rent is 1,200 euros"),
        ("Ana does not eat fish.", "I don't eat fish, but I love rice"),
        ("Ana loves rice.", "I don't eat fish, but I love rice"),
        ("Ana doesn't smoke.", "Do you smoke?\nNo."),
        ("Ana lives in Porto.", "No, I live in Porto"),
        ("On 2025-03-02 Ana sold her bike.", "I sold my bike"),
        ("I suggested the night train to Ghent.", "How about the night train to Ghent?"),
        ("Ana purchased a house for her children.", "I bought a home for my kids"),
        ("Ana attended a pottery class.", "I went to a pottery class"),
        ("Ana enjoys rowing.", "I love rowing"),
        ("Ana is a dancer.", "I dance"),
        ("Ana owns a pet.", "I own a puppy"),
        ("Ana rows on Sundays.", "I row every Sunday"),
        ("用户下周要去成都出差。", "我下周要去成都出差"),
        ("用户不吃香菜。", "我不吃香菜，但是喜欢辣椒"),
        ("用户养了3只猫。", "我养了三只猫"),
        ("我建议她坐高铁去成都。", "可以坐高铁去成都，体验不错"),
        ("Ana पुणे में रहती है", "मैं पुणे में रहती हूँ"),
    ],
)
def test_a_retelling_is_supported(sentence, source):
    assert holds(sentence, source)


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("Ana is allergic to peanuts.", "I am allergic to mango"),
        ("Ana's dose is 50 mg.", "My dose is 5 mg"),
        ("Ana has three cats.", "I have two cats"),
        ("Ana eats fish.", "I don't eat fish, but I love rice"),
        ("Ana does not love rice.", "I don't eat fish, but I love rice"),
        ("Ana's sister Bea works as a nurse in Lyon.", "My sister Bea works as a teacher in Lyon"),
        (
            "Ana booked a cheap direct morning flight with extra legroom to Paris.",
            "I booked a cheap direct morning flight with extra legroom to Rome",
        ),
        (
            "Ana booked a cheap direct morning flight with legroom to Austria.",
            "I booked a cheap direct morning flight with legroom to Australia",
        ),
        ("Ana owns a puppy.", "I own a pet"),
        ("Ana likes mango.", "I am allergic to mango"),
        ("Ana enjoys the stairs.", "Great flat, but I hate the stairs"),
        ("Ana works at Buddy.", "I work with a friend"),
        ("Ana wants to give up.", "I want to win, so I won't give up"),
        *(
            (f"Ana {changed} cheap direct morning flights with extra legroom.", LONG)
            for changed in ("stopped booking", "twice booked", "in May booked", "missed")
        ),
        ("Ana booked cheap indirect morning flights with extra legroom.", LONG),
        ("Ana said so.", "I live in Porto"),
        ("Ana drives a truck in the US.", "I drive a truck in the UK"),
        ("用户喜欢狗。", "我喜欢猫"),
        ("用户下周要去北京出差。", "我下周要去成都出差"),
        (
            "用户下周三早上坐高铁去北京出差见客户谈合同。",
            "我下周三早上坐高铁去成都出差见客户谈合同",
        ),
        ("用户吃香菜。", "我不吃香菜"),
        ("用户养了五只猫。", "我养了三只猫"),
        ("Ana मछली खाती है", "मैं मछली नहीं खाती"),
    ],
)
def test_an_invention_is_not(sentence, source):
    assert not holds(sentence, source)


@pytest.mark.parametrize(
    "reply",
    [
        '{"facts": [1]}',
        'Sure! {here} it is:\n```json\n{"facts": [1]}\n```\nAnything else?',
        '<think>Perhaps {"facts": [2]}</think>{"facts": [1]}',
    ],
)
def test_json_is_found_in_what_models_wrap_it_in(reply):
    assert items_of(reply, "facts") == [1]


@pytest.mark.parametrize("reply", ["", "null", '{"facts": "none"}', '{"facts": [', '{"a":' * 5000])
def test_anything_else_is_rejected(reply):
    with pytest.raises(Rejected):
        items_of(reply, "facts")
