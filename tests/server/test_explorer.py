"""The explorer in real Chromium, against a real server."""

import os
import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from evocant import Evocant, demo

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        reason = "needs Chromium on PATH"
        pytest.fail(reason) if os.environ.get("EVOCANT_TEST_EVERYTHING") else pytest.skip(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="module")
def site(browser, serve, tmp_path_factory):
    location = tmp_path_factory.mktemp("explorer") / "store.db"
    with Evocant(location, embedder=None) as owner:
        yield owner, serve(location, "--embedder", "none").url


@pytest.fixture
def mine(site):
    """A namespace of this test's own."""
    return site[0].scoped(namespace=uuid.uuid4().hex)


@pytest.fixture
def page(browser, site, mine):
    """The explorer, signed in to that namespace. It must raise no error and call no other host."""
    secret, url, trouble = mine.store.tokens.create(mine.namespace, "ann", True)[1], site[1], []
    with browser.new_context(viewport={"width": 1400, "height": 900}, color_scheme="dark") as context:
        page = context.new_page()
        page.set_default_timeout(120_000)  # a first recall compiles its kernels
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: "Content Security" in message.text and trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or trouble.append(request.url))
        page.goto(url)
        page.get_by_label("Token", exact=True).fill(secret)
        page.keyboard.press("Enter")
        expect(page.get_by_text("This memory is empty")).to_be_visible()
        yield page
    assert trouble == []


def ask(page, cue):
    page.get_by_label("Cue", exact=True).fill(cue)
    page.keyboard.press("Enter")


def test_a_chain_spreads_step_by_step_and_a_hit_explains_itself(page, mine):
    mine.remember("A burst pipe soaked the paper stock.", id="flood", title="Burst pipe")
    mine.remember("The catalogue shipped late.", links=[{"relation": "caused_by", "target": "flood"}])
    ask(page, "Why was the catalogue late?")
    expect(page.get_by_text("Step 2 of 2")).to_be_visible()
    page.get_by_label("Step of the walk").fill("1")
    expect(page.locator(".card.unreached")).to_contain_text("Burst pipe")

    page.locator(".card", has_text="Burst pipe").click()
    detail = page.locator(".detail:visible")
    expect(detail.locator(".path")).to_contain_text("caused by")
    expect(detail.locator(".bar").first).to_be_visible()
    detail.get_by_role("button", name="Helpful", exact=True).click()
    expect(page.get_by_text("Marked helpful")).to_be_visible()
    assert len(mine.learning.entries()) == 1


def test_the_passage_is_marked_in_its_source(page, mine):
    filler = "\n\n".join(f"🦉 Paragraph {n} is about nothing at all. " * 8 for n in range(12))
    mine.remember(f"{filler}\n\nThe spare key is under the anchor.\n\n{filler}")
    ask(page, "spare key anchor")
    (hit,) = mine.recall("spare key anchor").hits
    expect(page.locator("mark").first).to_be_in_viewport()
    assert page.locator("mark").all_text_contents() == [hit.memory.text[start:end] for start, end in hit.spans]


def test_replaced_and_disputed_memories_stand_out_and_as_of_goes_back(page, mine):
    demo.load(mine)
    ask(page, "cold room temperature")
    expect(page.locator(".card.is-contested")).to_have_count(2)
    ask(page, "Do card payments go through Paylane?")
    expect(page.locator(".card.is-stale")).to_contain_text("Superseded")
    page.get_by_label("As of").fill("2025-01-14")
    expect(page.locator(".summary")).to_contain_text("As of 14 Jan 2025")
    expect(page.locator("button.card", has_text="Card payments")).not_to_contain_text("Superseded")


def test_strategies_stand_side_by_side_and_the_keyboard_reaches_the_hits(page, mine):
    demo.load(mine)
    ask(page, "Sunday deliveries")
    page.locator(".row").first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".row").nth(1)).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("/")
    expect(page.get_by_label("Cue", exact=True)).to_be_focused()

    page.get_by_role("link", name="Compare").click()
    page.get_by_role("button", name="cascade").click()
    expect(page.locator(".panel h2")).to_have_text(["guided", "hybrid", "lexical", "pagerank", "cascade"])
    expect(page.locator(".panel:has(.row)")).to_have_count(5)


def test_a_memory_is_added_browsed_checked_and_forgotten(page, mine):
    page.get_by_role("button", name="Add a memory").click()
    page.get_by_label("Text").fill("The tide turns at six.")
    page.get_by_role("button", name="Remember").click()
    expect(page.locator("article")).to_contain_text("The tide turns at six.")

    mine.link(mine.list()[0].id, "depends_on", "almanac")
    page.get_by_role("link", name="Health").click()
    expect(page.locator(".panel", has_text="target is missing").first).to_contain_text("almanac")

    page.get_by_role("link", name="Browse").click()
    page.get_by_role("button", name="Forget").click()
    assert len(mine) == 1
    page.get_by_role("button", name="Forget it").click()
    expect(page.get_by_text("This memory is empty")).to_be_visible()
    assert len(mine) == 0


def test_the_turns_of_a_thread_are_told_apart_in_the_list(page, mine):
    mine.remember("Try cobalt.", title="Glazes", thread="chat")
    page.get_by_role("link", name="Browse").click()
    page.reload()
    expect(page.locator(".hits")).to_contain_text("Glazes: Try cobalt.")


def test_markup_and_terminal_escapes_are_shown_as_text_in_every_view(page, mine):
    markup = '<img src=x onerror="document.title=1"><b class="injected">\x1b[31m'
    fields = dict.fromkeys(["id", "title", "kind", "author", "tags"], markup)
    mine.remember(f"Walrus {markup}", **fields, links=[{"relation": markup, "target": f"{markup}2"}])
    ask(page, "walrus")
    for view in ("Recall", "Compare", "Browse", "Health"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(page.locator(f"nav a[aria-current]:text('{view}')")).to_be_visible()
        expect(page.locator("main")).to_contain_text(markup.replace("\x1b", "\\u001b"))
        assert page.locator("main img, .injected").count() == 0


def test_it_says_when_it_has_nothing_or_cannot_reach_the_server_and_follows_the_theme(page, mine):
    mine.remember("The tide turns at six.")
    ask(page, "Who composed Turandot?")
    expect(page.get_by_text("Nothing here answers that")).to_be_visible()
    page.context.set_offline(True)
    ask(page, "tide")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".row")).to_have_count(1)

    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
