import json
import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from helixmemory import Translator
from helixmemory.server.dashboard import tickets

pytestmark = pytest.mark.browser

VIEWS = ["memories", "why", "map", "people", "dates", "diary", "letters", "wiki", "status"]
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def add(visit, *texts, **fields):
    return [visit.call("add", content=text, merge=False, **fields) for text in texts]


def rows(page):
    return page.locator(".row .text")


def ask_why(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def picture(page):
    return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def test_signing_in_and_out(visit, served):
    page = visit.page
    page.goto(served.url)
    page.get_by_role("textbox", name="Token").fill("hm_wrong")
    visit.press("Sign in")
    expect(page.get_by_role("alert")).to_have_text(Translator("en")("error_token_wrong"))
    visit.was_refused(401)

    page.get_by_role("textbox", name="Token").fill(visit.token)
    visit.press("Sign in")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    page.reload()
    visit.press("Sign out")

    expect(page.get_by_role("textbox", name="Token")).to_be_visible()
    assert visit.token not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_ticket_signs_in_once_and_leaves_the_address(visiting, served):
    link = f"{served.url}/ui/#ticket={tickets.issue(served.owner, served.client.base_url.port)}"
    first, second = visiting(served.owner), visiting(served.owner)

    first.page.goto(link)
    expect(first.page.get_by_role("heading", name="Memories")).to_be_visible()
    second.page.goto(link)

    assert first.page.url == f"{served.url}/ui/"
    expect(second.page.get_by_role("alert")).to_contain_text("has been used")
    second.was_refused(401)


def test_a_services_token_asks_whose_memory_and_a_reader_gets_no_controls(visiting, served):
    served.call(served.token("小明"), "add", content="Keeps bees")
    visit = visiting(served.token(None, is_service=True, may_write=False))
    page = visit.sign_in()
    page.locator("[name=user]").fill("小明")
    visit.press("Sign in")

    rows(page).click()
    expect(page.get_by_role("dialog").get_by_text("Forgetting curve")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Add|Edit|Delete"))).to_have_count(0)
    page.keyboard.press("Escape")
    visit.go("status")
    expect(page.get_by_text("only to an administrator")).to_be_visible()


def test_searching_filtering_and_sorting(visit):
    (mango,) = add(visit, "I am allergic to mango", tags=["health"])
    add(visit, "My dog is a beagle", importance=0.1, agent_id="butler", kind="assumption")
    add(visit, "Renew the passport", importance=0.01, resolved=False)
    visit.call("diary/observe", content="Mango makes her nervous")
    page = visit.sign_in()
    expect(page.locator(".tile b")).to_have_text(["1", "1", "1"])

    for typed, found in [("mang", "mango"), ("which pet do I have", "beagle")]:
        page.get_by_role("searchbox").fill(typed)
        expect(rows(page).first).to_contain_text(found)
    page.get_by_role("searchbox").fill("")
    for label, value, found in [
        ("Tag", "health", "mango"),
        ("Agent", "butler", "beagle"),
        ("Kind", "assumption", "beagle"),
        ("Matters", "false", "passport"),
    ]:
        expect(rows(page)).to_have_count(3)
        page.get_by_label(label, exact=True).select_option(value)
        expect(rows(page)).to_have_text([re.compile(found)])
        page.get_by_label(label, exact=True).select_option("")
    page.get_by_label("Sort by").select_option("importance")
    expect(rows(page)).to_contain_text(["mango", "beagle", "passport"])
    visit.press("Lowest first")
    expect(rows(page)).to_contain_text(["passport", "beagle", "mango"])
    page.locator(".tile.fading").click()
    expect(rows(page)).to_have_text(["My dog is a beagle"])
    page.get_by_label("Pinned").select_option("true")
    visit.press("Clear the search and filters")

    expect(rows(page)).to_have_count(3)
    assert visit.call("lifecycle/standing", id=mango["id"])["last_used_at"] is None


def test_a_long_list_has_pages(visit):
    visit.call("add_many", memories=[{"content": f"Shelf {n}", "merge": False} for n in range(52)])
    page = visit.sign_in()

    visit.press("Next")

    expect(rows(page)).to_have_text(["Shelf 1", "Shelf 0"])
    expect(page.get_by_text("51–52 of 52")).to_be_visible()


def test_a_memorys_life_from_adding_to_deleting(visit):
    page, drawer = visit.sign_in(), visit.page.locator(".drawer")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    page.keyboard.press("n")
    page.keyboard.type("Call the plumber")
    page.get_by_role("checkbox", name="Open matter").check()
    page.keyboard.press("Control+Enter")
    expect(rows(page)).to_have_text(["Call the plumber"])
    expect(page.get_by_role("dialog")).to_have_count(0)
    for key in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(key)

    visit.press("Edit")
    page.get_by_role("textbox", name="Text").fill("Call the roofer")
    page.get_by_role("textbox", name="Tags").fill("home, urgent")
    visit.press("Save")
    expect(drawer.locator(".timeline .stored")).to_have_text(
        ["Call the roofer", "Call the plumber"]
    )
    visit.press("Pin")
    expect(drawer).to_contain_text("It does not fade")
    visit.press("Resolve")
    expect(drawer).to_contain_text("Reopen")
    (kept,) = visit.call("list")["items"]
    assert (kept["tags"], kept["pinned"], kept["resolved"]) == (["home", "urgent"], True, True)

    visit.press("Delete")
    visit.press("Cancel")
    assert visit.call("list")["items"] == [kept]
    expect(page.locator(".modal")).to_have_count(0)
    visit.press("Delete")
    visit.press("Delete")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    assert visit.call("list", include_past=True)["items"] == []


def test_a_memory_shows_all_that_is_known_of_it(visit):
    (talk,) = add(visit, "I sold the hives", speaker="Ana")
    long = "Has no bees. " * 50 + "The end"
    known = {"title": "Bees", "key": "hobby", "metadata": {"hives": 0}, "expires_at": "2099-01-01"}
    (fact,) = add(visit, long, derived_from=[talk["id"]], project="farm", **known)
    page, drawer = visit.sign_in(), visit.page.locator(".drawer")

    rows(page).first.click()
    expect(drawer.locator(".facts")).to_contain_text(re.compile("farm.*hobby.*2099"))
    expect(drawer.locator(".metadata")).to_contain_text('"hives": 0')
    expect(drawer.locator(".lead")).not_to_contain_text("The end")
    visit.press("Show all of it")
    expect(drawer.locator(".lead")).to_contain_text("The end")
    visit.press("Edit")
    page.get_by_role("textbox", name="Title").fill("")
    page.get_by_role("checkbox", name="Never fades").check()
    visit.press("Save")
    expect(drawer).to_contain_text("It does not fade")
    assert visit.call("get", id=fact["id"])["title"] is None

    visit.press("Source 1")
    expect(drawer.locator(".lead")).to_have_text("I sold the hives")
    page.mouse.click(5, 5)
    expect(drawer).to_have_count(0)


def test_one_press_of_escape_loses_no_text(visit):
    page = visit.sign_in("diary")
    visit.press("Write an entry")
    page.keyboard.type("A long day")

    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    page.keyboard.press("Escape")

    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_edit_does_not_overwrite_a_newer_one(visit):
    (memory,) = add(visit, "The code is 41")
    page = visit.sign_in()
    rows(page).click()
    visit.press("Edit")
    visit.call("update", id=memory["id"], content="The code is 42")

    page.get_by_role("textbox", name="Text").fill("The code is 43")
    visit.press("Save")

    expect(page.locator(".problem")).not_to_be_empty()
    expect(page.get_by_role("textbox", name="Text")).to_have_value("The code is 43")
    assert visit.call("get", id=memory["id"])["content"] == "The code is 42"
    visit.was_refused(409)


def test_what_was_true_then_and_reviving_it(visit):
    (porto,) = add(visit, "I live in Porto", occurred_at="2024-01-10")
    add(visit, "I live in Ghent", occurred_at="2024-06-10", supersedes=[porto["id"]])
    visit.call("diary/observe", content="Likes where they live")
    page = visit.sign_in("why")

    ask_why(page, "where do I live")
    expect(page.locator(".hit .text")).to_have_text(["I live in Ghent"])
    expect(page.get_by_role("region", name="local")).to_contain_text(re.compile(r"Latency\d+ ms"))
    page.get_by_text("Score by signal").click()
    expect(page.locator(".signals")).to_contain_text("keyword+")
    page.get_by_label("As of").fill("2024-03-01")
    expect(page.locator(".hit .text")).to_have_text(["I live in Porto"])

    page.locator(".hit .text").click()
    expect(page.locator(".timeline")).to_contain_text("Superseded")
    visit.press("Revive")
    expect(page.locator(".timeline")).to_contain_text("Revived")
    assert visit.call("get", id=porto["id"])["superseded_at"] is None


def test_the_map(visiting):
    visit = visiting(reduced_motion="no-preference")
    add(visit, "Lunch with Ines", "Nês paints", "A trip to Kyoto", "Tea from Kyoto", "Likes rain")
    visit.call("people/set", name="Ines", aliases=["Nês"])
    page, members = visit.sign_in("map"), visit.page.locator(".members button")
    expect(page.get_by_text("Memories: 5")).to_be_visible()
    pictures = set()
    while len(pictures) < 4:  # it turns
        pictures.add(picture(page))

    visit.press("Ines 2")
    expect(members).to_have_text(["Nês paints", "Lunch with Ines"])
    visit.press("Whole map")
    visit.press("Flat graph")
    visit.press("Isolated 1")
    members.click()

    expect(page.locator(".drawer .lead")).to_have_text("Likes rain")


def test_a_star_can_be_pointed_at_and_opened(visit):
    add(visit, "Likes rain")
    page = visit.sign_in("map")
    visit.press("Flat graph")
    box = page.locator("canvas").bounding_box()
    top_of_the_rim = {"x": box["width"] / 2, "y": box["height"] / 2 - 0.45 * box["height"]}

    while not page.locator(".tip").is_visible():  # until a frame has been drawn
        page.locator("canvas").hover(position=top_of_the_rim)
    page.locator("canvas").click(position=top_of_the_rim)

    expect(page.locator(".drawer .lead")).to_have_text("Likes rain")


def test_an_engines_outage_and_a_retry(visit, engine):
    engine.faults.reject = lambda memory: "oboe" in memory.content
    (oboe,) = add(visit, "Plays the oboe", kind="fact")
    visit.call("flush")
    engine.faults.down = True
    page, acme = visit.sign_in("why"), visit.page.get_by_role("region", name="acme")

    ask_why(page, "oboe")
    expect(page.get_by_text("something may be missing")).to_be_visible()
    expect(acme).to_contain_text("acme is down")
    page.locator(".hit .text").click()
    expect(page.locator(".drawer")).to_contain_text("acme · Parked")
    page.keyboard.press("Escape")
    visit.go("status")
    expect(acme.locator(".line .chip")).to_have_class(re.compile("bad"))
    expect(page.locator(".problems")).to_contain_text("acme rejects")

    engine.heal()
    visit.press("Retry them")
    expect(page.get_by_text("Everything is working")).to_be_visible()
    visit.call("flush")
    assert oboe["id"] in engine.held(oboe["user_id"])


def test_consolidating_exporting_and_backing_up(visit):
    add(visit, "Keeps bees")
    page = visit.sign_in("status")

    visit.press("Consolidate now")
    expect(page.get_by_text("Examined")).to_be_visible()
    with page.expect_download() as download:
        visit.press("JSON Lines")
    visit.press("Back up now")

    lines = map(json.loads, download.value.path().read_text().splitlines())
    assert "Keeps bees" in [line.get("content") for line in lines]
    expect(page.get_by_text("Backed up to")).to_be_visible()
    assert len(visit.call("transfer/backups")) == 1


def test_cards_dates_the_diary_and_letters(visit):
    visit.call("people/set", name="Ines", who="A curator", source="agent")
    visit.call("diary/observe", content="Hums while typing")
    visit.call("letters/write", content="We stopped at her CV", source="agent")
    visit.call("sticky/set", content="Ask about the vet")
    page = visit.sign_in("people")

    visit.press("Edit")
    page.get_by_role("textbox", name="To remember").fill("Vegan")
    visit.press("Save")
    expect(page.locator(".person")).to_contain_text("Vegan")
    assert visit.call("people/get", name="Ines")["locked"] == ["remember"]

    visit.go("dates")
    visit.press("Add a date")
    page.get_by_label("What").fill("Driving test")
    page.get_by_label("Day", exact=True).fill(str(date.today() + timedelta(days=40)))  # noqa: DTZ011
    visit.press("Save")
    expect(page.locator(".date")).to_contain_text(re.compile(r"Driving test.*in \d+ days"))

    visit.go("diary")
    expect(page.get_by_text("The diary is blank")).to_be_visible()
    page.get_by_label("The agent's observations").check()
    expect(page.get_by_text("Hums while typing")).to_be_visible()

    visit.go("letters")
    expect(page.get_by_text("We stopped at her CV")).to_be_visible()
    assert len(visit.call("letters/list", unread=True)) == 1
    page.locator(".sticky").get_by_role("button").click()
    visit.press("Delete")
    expect(page.locator(".sticky")).to_have_count(0)

    visit.go("why")
    ask_why(page, "vegan")
    page.locator(".hit .text", has_text="Vegan").click()
    visit.press("Open in People")
    expect(page.locator(".person")).to_be_visible()


def test_stored_markup_is_text_everywhere(visit, engine):
    engine.faults.reject = lambda memory: memory.id == MARKUP
    labels = {"tags": [MARKUP], "agent_id": MARKUP, "title": MARKUP}
    add(visit, *(f"{deed} {MARKUP}" for deed in ("Sings", "Rows", "Bakes")), **labels)
    add(visit, f"Knits {MARKUP}", id=MARKUP, kind="fact", speaker=MARKUP, **labels)
    visit.call("consolidate")
    visit.call("people/set", name=MARKUP, who=MARKUP, remember=MARKUP)
    visit.call("dates/add", what=MARKUP, on="2099-01-01")
    visit.call("sticky/set", content=MARKUP)
    for call in ("letters/write", "diary/write"):
        visit.call(call, content=MARKUP, title=MARKUP)
    visit.call("flush")
    page = visit.sign_in()

    def shows_it_as_text(place):
        expect(page.locator(place)).to_contain_text(MARKUP)
        expect(page.locator(f"{place} :is(img, script)")).to_have_count(0)

    for view in VIEWS:
        visit.go(view)
        if view == "why":
            ask_why(page, "knits")
        shows_it_as_text("main")
    visit.go("memories")
    rows(page).first.click()
    shows_it_as_text(".drawer")
    visit.press("Delete")
    shows_it_as_text(".modal")
    visit.press("Delete")
    expect(rows(page)).to_have_count(3)


def test_the_policy_refuses_markup_even_from_the_page_itself(visit):
    page = visit.sign_in()

    with page.expect_console_message(lambda message: "TrustedHTML" in message.text):
        page.evaluate("try { document.body.innerHTML = '<b>x</b>' } catch {}")

    expect(page.get_by_role("heading", name="Memories")).to_be_visible()
    visit.problems.clear()


def test_a_lost_connection_is_explained_and_can_be_retried(visit):
    page = visit.sign_in("people")
    expect(page.get_by_text("No cards yet")).to_be_visible()
    page.route("**/v1/dates/list", lambda route: route.fulfill(status=502), times=1)

    visit.go("dates")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    visit.press("Try again")

    expect(page.get_by_text("Nothing is coming up")).to_be_visible()
    visit.was_refused(502)


@pytest.mark.parametrize(("language", "scheme"), [("zh-CN", "dark"), ("hi", "light")])
def test_every_view_fits_a_phone_in_its_language(visiting, language, scheme):
    visit = visiting(locale=language, color_scheme=scheme, viewport={"width": 360, "height": 720})
    add(visit, "x" * 300, tags=["y" * 80])
    page, say = visit.sign_in(), Translator(language)

    for view in VIEWS:
        visit.go(view)
        expect(page.locator("h1")).to_have_text(say(f"ui_view_{view}"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view

    expect(page.locator("body")).to_have_css("color-scheme", scheme)
    visit.press(say("ui_theme"))
    page.get_by_label(say("ui_language")).select_option("en")
    expect(page.locator("h1")).to_have_text("Status")
    expect(page.locator("body")).not_to_have_css("color-scheme", scheme)
