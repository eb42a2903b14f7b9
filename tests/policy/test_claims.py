import random
from datetime import date

import pytest

from benchmarks.truth import pairs
from helixmemory.policy.claims import (
    LONGEST,
    Verdict,
    answers_anew,
    asks_for_earlier,
    cues,
    judge,
    read_claim,
)

DAY = date(2025, 6, 11)


def verdict(pair, cosine=0.99, days=(DAY, DAY), names=()):
    texts = pair.split(" | ")
    return judge(*(read_claim(t, day, names) for t, day in zip(texts, days, strict=True)), cosine)


def meet(pair):
    earlier, later = pair.split(" | ")
    return bool(cues(earlier) & cues(later))


@pytest.mark.parametrize(
    "pair",
    [
        "I live in Porto. | My home is in Porto",
        "Ana wrote the parser | The parser was written by Ana",
        "I'm allergic to nuts | I have a nut allergy",
        "The rent is $1,200 | The rent is 1200 dollars",
        "Lives in Oslo | The user resides in Oslo",
        "Bo is my boss | I report to Bo",
        "User is diabetic | The user mentioned that they have diabetes",
        "My son Teo is 4 | Teo, my son, is four years old",
        "I am afraid of wasps | Wasps scare me",
        "oh and just so you know, I'm left-footed lol | I am left-footed",
        "pool_size = 20 | pool_size is set to 20",
        "Tom and Ana are cousins | Ana and Tom are cousins",
        "I am repaying my loan | I'm paying off my loan",
        "Mei's a nurse | Mei is a nurse",
        "I swim twice a week | I swim 2 times every week",
        "While I cook I sing | I sing while I cook",
        "Safari is not supported by the app | The app does not support Safari",
        "我每天早上跑步 | 每天早上我都跑步",
        "我住在杭州 | 我家在杭州",
        "मुझे आम पसंद है | मुझे आम बहुत पसंद है",
    ],
)
def test_a_restatement_needs_no_vector(pair):
    assert verdict(pair, cosine=None) is Verdict.SAME
    assert meet(pair)


@pytest.mark.parametrize(
    "pair",
    [
        "The shop closes at 6 | The shop shuts at 6",
        "My budget for the roof is 900 euros | I have a roof budget of €900",
        "We deploy with Argo | Deployments are done through Argo",
    ],
)
def test_a_loose_restatement_needs_close_vectors(pair):
    assert verdict(pair, cosine=0.9) is Verdict.SAME
    assert verdict(pair, cosine=0.6) is not Verdict.SAME


@pytest.mark.parametrize(
    "pair",
    [
        "Dose is 5 mg | Dose is 50 mg",
        "I eat fish | I don't eat fish",
        "Bob's manager is Alice | Bob is Alice's manager",
        "The cat chased the dog | The cat was chased by the dog",
        "I like milk chocolate | I like chocolate milk",
        "I am a good doctor | I have a good doctor",
        "I was a nurse | I am a nurse",
        "Ann lives in Rome | Anne lives in Rome",
        "My sister lives in Rome | My sisters live in Rome",
        "I paid Bob | I paid for Bob",
        "The price rose by 5 euros | The price rose to 5 euros",
        "The soup is hot | The soup is too hot",
        "I know C | I know C++",
        "It was -5 | It was 5",
        "The password is Otter | The password is otter",
        "The link carries 10 Mb | The link carries 10 MB",
        "It works | It works?",
        "Ana's coach is from Rome | Ana is a coach from Rome",
        "Bo's manager is Ida | Bo manages Ida",
        "My old car is in the shed | My car is in the old shed",
        "I gave Tom a book | I got a book from Tom",
        "I like smoked salmon | I like smoking salmon",
        "The dog is afraid of the cat | The dog scares the cat",
        "There is a gym in my building | I go to the gym in my building",
        "Reference: AB 12 | Context: AB 12",
        "Ximena heads up procurement | Ximena: procurement",
        "I avoid cars | I don't have a car",
        "I work hard | I hardly work",
        "Bo makes oak tables | Bo has oak tables",
        "Forget that I like opera | I like opera",
        "Remember my locker code | Update my locker code",
        "Ines drives and Paulo cooks | Paulo drives and Ines cooks",
        "I like chocolate and milk | I like chocolate milk",
        "I work at Norva | I work at Lidl",
        "I live in London | I live in Shoreditch",
        "I live in Spain | I live in Madrid",
        "I live in Porto | I moved to Linux",
        "I live in Porto | I moved to Ghent in 2003",
        "I live in Porto | I might move to Ghent",
        "I live in Porto with my wife | I moved to Ghent",
        "I work at Norva | I work at Lidl on Saturdays",
        "I work at Norva | I also work at Lidl",
        "I drink coffee | I no longer drink coffee after lunch",
        "I smoke | I haven't quit smoking",
        "I smoke | I stopped to smoke",
        "I use Vim and Emacs | I switched from Vim to Helix",
        "My manager is Ann | My manager is Irish",
        "He lives in Rome | He lives in Milan",
        "I use Room 4 | I use Room 5",
        "张三欠李四钱 | 李四欠张三钱",
    ],
)
def test_a_near_miss_loses_nothing_however_close_the_vectors(pair):
    assert verdict(pair) in (None, Verdict.RIVALS)


@pytest.mark.parametrize(
    "pair",
    [
        "Lena uses DuckDB | The billing service uses DuckDB",
        "Jon lives in Cork | Joan lives in Galway",
        "I live in Cork with my sister | My sister moved to Galway",
        "Note 1 | Note 2",
        "Server 1 is in Frankfurt | Server 2 is in Dublin",
        "Order A-1043 was sent to Leeds | Order A-1044 was sent to Leeds",
        "Deployed build a41f9c to staging | Deployed build 77be02 to staging",
        "Ana is allergic to mango | Ana likes green tea",
        "I speak French | I speak German",
        "我喜欢猫 | 我喜欢狗",
    ],
)
def test_other_subjects_and_further_values_are_not_even_rivals(pair):
    assert verdict(pair) is None


@pytest.mark.parametrize(
    "pair",
    [
        "I live in Porto | I moved to Ghent",
        "I live in Porto | I live in Ghent",
        "I live in London | I moved to Ludlow",
        "Theo works at Airbus | Theo works for Safran now",
        "I work at Norva | I quit my job at Norva",
        "We run Postgres 14 | We upgraded to Postgres 16",
        "We use Jenkins | We switched from Jenkins to Buildkite",
        "I eat meat | I no longer eat meat",
        "I smoke | I quit smoking",
        "My manager is Colin | Beatriz is my manager",
        "The door code is 4410 | The door code changed to 9023",
        "我住在北京 | 我搬到了深圳",
        "मैं दिल्ली में रहता हूँ | मैं अब पुणे में रहता हूँ",
    ],
)
def test_a_plain_change_replaces_with_no_vector(pair):
    assert verdict(pair, cosine=None) is Verdict.REPLACES
    assert meet(pair)


@pytest.mark.parametrize(
    "pair",
    [
        "Standup is at 9 | Standup is at 10",
        "I eat fish | I don't eat fish",
        "Nell is on call | Arun is on call now",
        "Budget: 5000 | Budget: 7000",
        "retries = 3 | retries = 5",
        "I work at Norva | I work at Lidl",
        "The booking code is QK72 | The booking code is MB94",
    ],
)
def test_an_unclear_change_makes_rivals(pair):
    assert verdict(pair, cosine=None) is Verdict.RIVALS
    assert meet(pair)


@pytest.mark.parametrize(
    "pair",
    [
        "The project is hosted on Heroku | The project runs on Render",
        "Dr. Shah is my GP | My GP is Dr. Whitlock",
        "My hair is brown | I dyed my hair red",
    ],
)
def test_a_change_in_other_words_makes_rivals_if_the_vectors_are_alike(pair):
    assert verdict(pair, cosine=0.55) is Verdict.RIVALS
    assert verdict(pair, cosine=0.05) is None


def test_a_story_has_no_rival_in_the_next_one():
    earlier = "Mara painted a lake at sunrise last spring and gave it to a neighbour"
    later = "Mara started a new pottery class and made a bowl for the kitchen"
    assert verdict(f"{earlier} | {later}", cosine=0.8) is None


def test_a_query_for_what_only_the_earlier_says_keeps_it_first():
    earlier, later = "The app supports dark mode", "The app is written in Kotlin"
    assert asks_for_earlier("Does the app have a dark mode?", earlier, later)
    assert not asks_for_earlier("Tell me about the app", earlier, later)


@pytest.mark.parametrize(
    ("query", "pair", "expected"),
    [
        ("Who is our babysitter?", "Our babysitter is Chloe | Maja babysits for us", True),
        ("Is Alba pregnant?", "Alba is pregnant | Alba gave birth to a boy", True),
        ("Who was our babysitter?", "Our babysitter is Chloe | Maja babysits for us", False),
        ("What is my laptop?", "My laptop is a ThinkPad | My laptop is covered in dust", False),
        ("Where does Jon live?", "Jon lives in Cork | Joan lives in Galway", False),
        ("What is read_timeout?", "read_timeout = 30 | write_timeout = 60", False),
        ("What do I use at work?", "I use Vim at work | I use Zed at home", False),
    ],
)
def test_a_later_statement_answers_anew_only_in_kind(query, pair, expected):
    assert answers_anew(query, *pair.split(" | "), is_close=True) is expected


def test_a_relative_date_is_read_on_its_own_day():
    days = (DAY, date(2025, 6, 12))
    assert verdict("The exam was today | The exam was yesterday", days=days) is Verdict.SAME
    assert verdict("The exam is tomorrow | Tomorrow is the exam", days=days) is not Verdict.SAME
    assert verdict("I see Jo tomorrow | Tomorrow I see Jo", days=days) is not Verdict.SAME


def test_another_employer_replaces_the_first_only_months_later():
    pair = "I work at Norva | I work at Lidl"
    assert verdict(pair, days=(DAY, date(2025, 7, 1))) is Verdict.RIVALS
    assert verdict(pair, days=(DAY, date(2025, 12, 1))) is Verdict.REPLACES


def test_the_users_name_is_the_user():
    pair = "I live in Oslo | Mira lives in Oslo"
    assert verdict(pair, names=("Mira",)) is Verdict.SAME
    assert verdict(pair) is None
    assert verdict("I live in Oslo | Mira Holt lives in Oslo", names=("Mira",)) is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Which editor do I use?", False),
        ("Do I still use Vim?", False),
        ("Why do I use Vim?", True),
        ("Which editor did I use before?", True),
    ],
)
def test_a_query_may_ask_for_the_earlier_rival(query, expected):
    assert asks_for_earlier(query, "I use Vim", "I use Helix now") is expected


def test_a_document_is_no_claim():
    text = "word " * LONGEST
    assert read_claim(text, DAY) is None
    assert not cues(text)


def test_garbled_text_is_read_and_is_the_same_as_itself():
    chance = random.Random(7)
    words = [word for pair in pairs("tuning") for word in pair.later.split()]
    words += ["'s", "n't", "from", "than", "like", "of", ",", ".", "\u200d", "😀", "²"] * 20
    for _ in range(500):
        text = " ".join(chance.choices(words, k=chance.randint(0, 8)))
        assert len(cues(text)) <= 7
        if (claim := read_claim(text, DAY)) and claim.keys != {"be"}:
            assert judge(claim, claim, None) is Verdict.SAME, text
