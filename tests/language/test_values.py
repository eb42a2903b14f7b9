from datetime import date

import pytest

from helixmemory.language.numbers import spelt_numbers
from helixmemory.language.values import differ, is_swapped, values_in

DAY = date(2026, 3, 4)


def pair(line):
    return [values_in(text, DAY) for text in line.split(" | ")]


@pytest.mark.parametrize(
    "line",
    [
        "The endpoint is /api/user | The endpoint is /api/users",
        "Post in #incident | Post in #incidents",
        "The password is Summer2024 | The password is Summer2024!",
        "The password is Hunter2 | The password is hunter2",
        "Call get_user | Call get_users",
        "Call getUser first | Call getUsers first",
        "Run it with --force | Run it with --forced",
        "Mail ana@example.test | Mail anna@example.test",
        'The title is "Blue Moon" | The title is "Blue Moons"',
        "Run `make test` | Run `make tests`",
        "We use Python 3.1 | We use Python 3.10",
        "It is version 2.4.1 | It is version 2.4.7",
        "The dose is 5 mg | The dose is 50 mg",
        "The dose is 5 mg | The dose is 5 g",
        "Rent is €900 | Rent is $900",
        "It opens at 9am | It opens at 9pm",
        "It opens at 9:00 | It opens at 9:30",
        "Keep it at -5 degrees | Keep it at 5 degrees",
        "I am in flat 4B | I am in flat 4C",
        "I have two cats | I have three cats",
        "I have two cats | I have 3 cats",
        "I take it once a day | I take it twice a day",
        "It waits 30 seconds | It waits 30 minutes",
        "房租是三千元 | 房租是3500元",
        "मेरे दो भाई हैं | मेरे तीन भाई हैं",
    ],
)
def test_another_value_is_a_difference(line):
    assert differ(*pair(line)) and is_swapped(*pair(line))


@pytest.mark.parametrize(
    "line",
    [
        "I pay rent | I pay 900 in rent",
        "I have 2 cats and 3 dogs | I have 3 cats and 2 dogs",
        "Copy src/app to lib/app | Copy lib/app to src/app",
        "The party is on 4 May | The party is on 4 June",
    ],
)
def test_so_is_one_more_or_another_order_but_that_is_no_correction(line):
    assert differ(*pair(line)) and not is_swapped(*pair(line))


@pytest.mark.parametrize(
    "line",
    [
        "I have two children | I've got 2 kids",
        "The budget is $40,000. | It has a budget of $40k",
        "Rent is 1200 euros | Rent is €1,200.00",
        "Rent is twelve hundred | Rent is 1200",
        "I take 10 mg daily | I take 10mg every day",
        "Backups run at 2pm | Backups run at 14:00",
        "Standup is at 09:30 | Standup is at 9:30am",
        "My birthday is 14 March | My birthday is March 14th",
        "It ends on 2027-03-14 | It ends on 14 March 2027",
        "Run `make test` first | First run make test.",
        "The endpoint is /api/users. | /api/users is the endpoint",
        "Node.js runs the site | The site's runtime is Node.js",
        "It waits 30 secs | It has a 30-second wait",
        "It cost 2 MİLLİON | 2 MİLLİON it cost",
        "Set retries = 3 | retries is 3",
        "房租是三千五 | 房租3500",
    ],
)
def test_a_value_may_be_written_in_other_ways(line):
    assert not differ(*pair(line))


def test_tomorrow_is_read_on_its_day_but_a_habit_has_none():
    def on_two_days(text):
        return [values_in(text, day) for day in (DAY, date(2026, 7, 1))]

    assert differ(*on_two_days("I have a meeting with the bank tomorrow"))
    assert differ(*on_two_days("I saw the doctor yesterday"))
    assert not differ(*on_two_days("The bins go out every Friday"))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("two hundred and five thousand", {205_000}),
        ("twenty-one at nine thirty", {21, 9, 30}),
        ("a dozen eggs", {12}),
        ("一万二千 和 十五", {12_000, 15}),
        ("दो हज़ार", {2000}),
    ],
)
def test_numbers_are_read_from_words(text, numbers):
    assert spelt_numbers(text) == numbers
