import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browsing import FOUR, PHONE, SEVEN, choose, draw, fits_the_screen, on_pad, visiting
from tests.drawing import draw_digit, encode
from tests.pages import draw_page
from tests.serving import relabelled_model, running_server

TOKEN = "a-token-for-the-tests-of-the-page"
MARKUP = "<img src=x onerror=alert(1)>"
BURMESE = "၀၁၂၃၄၅၆၇၈၉"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    relabelled_model(models / "markup.onnx", [f"{MARKUP}{digit}" for digit in range(10)])
    relabelled_model(models / "script.onnx", BURMESE)
    with running_server("--models", models) as server:
        yield server.url


@pytest.fixture(scope="module")
def tab(browser, url):
    with visiting(browser, url) as tab:
        yield tab


@pytest.fixture
def page(tab, url):
    tab.goto(url)
    yield tab
    tab.context.set_offline(False)


def answer(page):
    return page.locator("#answer .text")


def card_texts(page):
    return page.locator("#cards .text")


def test_answer_comes_while_the_pen_is_still_down(page):
    draw(page, SEVEN, lift=False)
    expect(answer(page)).to_have_text("7")


def test_undo_takes_back_the_last_stroke(page):
    draw(page, SEVEN, left=0.1)
    draw(page, FOUR, left=0.6)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#answer:not([aria-busy]) .text")).to_have_text("7")


def test_slow_answer_never_replaces_a_newer_one(page):
    page.evaluate(
        """() => {
            const real = fetch;
            const released = new Promise(resolve => window.release = resolve);
            window.fetch = async (url, options) => {
                if (!url.includes("classify")) return real(url, options);
                window.fetch = real;
                const body = await (await real(url, {...options, signal: null})).json();
                await released;
                return {ok: true, json: async () => body};
            };
        }"""
    )
    draw(page, FOUR)
    page.get_by_role("button", name="Clear").click()
    draw(page, SEVEN)
    expect(page.locator("#answer:not([aria-busy]) .text")).to_have_text("7")
    page.evaluate("() => { release(); return new Promise(done => setTimeout(done)); }")
    assert answer(page).all_inner_texts() == ["7"]


def test_digit_can_be_drawn_with_the_keyboard(page):
    page.get_by_label("Model").press("Tab")
    for key in ["Space", *["ArrowRight"] * 6, *["ArrowDown", "ArrowDown+ArrowLeft"] * 4, "Space"]:
        page.keyboard.press(key)
    expect(page.locator("#answer:not([aria-busy]) .text")).to_have_text("7")


def test_finger_draws_on_a_dark_phone_with_the_answer_in_sight(browser, url):
    with visiting(browser, url, color_scheme="dark", **PHONE) as page:
        screen = page.context.new_cdp_session(page)
        for step, (x, y) in enumerate(on_pad(page, SEVEN)):
            touch = {"type": "touchMove" if step else "touchStart"}
            screen.send("Input.dispatchTouchEvent", touch | {"touchPoints": [{"x": x, "y": y}]})
        expect(answer(page)).to_have_text("7")
        expect(answer(page)).to_be_in_viewport(ratio=1)
        expect(page.get_by_label("Take a photo")).to_be_visible()


def test_drawn_number_is_read_whole(page):
    page.get_by_label("Numbers").check()
    draw(page, FOUR, left=0.3, height=0.25)
    draw(page, SEVEN, left=0.44, height=0.25)
    expect(page.locator("#answer:not([aria-busy]) .text")).to_have_text("47")
    expect(page.locator("#pad rect")).to_have_count(1)


def test_bad_file_is_given_its_cause_and_costs_the_others_nothing(page):
    choose(page, {"a.png": 3, "notes.png": b"words", "empty.png": b"", "b.png": 5})
    expect(card_texts(page)).to_have_text(["3", "5"])
    expect(page.locator("#cards > li").nth(1)).to_contain_text("not in a supported image format")
    expect(page.locator("#cards > li").nth(2)).to_contain_text("The file is empty")


@pytest.mark.parametrize(
    "event",
    [
        "DragEvent('drop', {dataTransfer: data, bubbles: true})",
        "ClipboardEvent('paste', {clipboardData: data, bubbles: true})",
    ],
)
def test_file_can_be_dropped_or_pasted(page, event):
    page.evaluate(
        f"""bytes => {{
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "six.png"));
            document.body.dispatchEvent(new {event});
        }}""",
        list(encode(draw_digit(6))),
    )
    expect(card_texts(page)).to_have_text(["6"])


def test_box_surrounds_the_ink_of_a_photo_stored_sideways(page):
    upright = Image.new("L", (800, 600), 255)
    upright.paste(draw_digit(7, 120), (540, 90))
    exif = Image.Exif()
    exif[0x0112] = 6
    choose(page, {"photo.jpg": encode(upright.rotate(90, expand=True), "JPEG", exif=exif)})
    box = page.locator("#cards rect").bounding_box()
    frame = page.locator("#cards canvas").bounding_box()
    across = (box["x"] + box["width"] / 2 - frame["x"]) / frame["width"]
    down = (box["y"] + box["height"] / 2 - frame["y"]) / frame["height"]
    assert (across, down) == pytest.approx((600 / 800, 150 / 600), abs=0.02)


def test_sheet_is_read_again_when_numbers_are_chosen(page):
    choose(page, {"sheet.png": encode(draw_page("472 35", "2563"))})
    expect(page.get_by_text("Read 1 file.")).to_be_visible()
    page.get_by_label("Numbers").check()
    expect(page.locator("#cards rect")).to_have_count(3)
    assert card_texts(page).inner_text() == "472 35\n2563"


def test_burmese_is_shown_in_our_own_font_with_its_value(page):
    draw(page, SEVEN)
    page.get_by_label("Model").select_option("script")
    expect(page.locator("#answer:not([aria-busy]) .text")).to_have_text("၇ (7)")
    page.evaluate("document.fonts.ready.then(() => document.body.offsetWidth)")
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable")
    tools.send("CSS.enable")
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    node = tools.send("DOM.querySelector", {"nodeId": root, "selector": "#answer .text"})
    fonts = tools.send("CSS.getPlatformFontsForNode", node)["fonts"]
    ours = [(font["familyName"], font["glyphCount"]) for font in fonts if font["isCustomFont"]]
    assert ours == [("Noto Sans Myanmar", 1)]


def test_names_and_labels_stay_text_and_fit_a_phone(browser, url):
    with visiting(browser, url, **PHONE) as page:
        page.get_by_label("Model").select_option("markup")
        choose(page, {MARKUP: 2, "w" * 200: 3})
        expect(card_texts(page)).to_have_text([f"{MARKUP}2", f"{MARKUP}3"])
        expect(page.locator("#cards h3")).to_have_text([MARKUP, "w" * 200])
        assert fits_the_screen(page)


def test_explanation_opens_with_its_pictures_and_styles_and_gives_the_focus_back(page):
    choose(page, {MARKUP: 4})
    button = page.get_by_role("button", name="Explain")
    button.press("Enter")
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text("4 sure")
    expect(frame.locator("header")).to_contain_text(MARKUP)
    expect(frame.locator("header")).to_have_css("border-left-width", "6px")
    expect(frame.locator(".bar").first).to_have_css("--share", re.compile(r"^(9[89]|100)\."))
    expect(frame.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    frame.locator("h1").click()
    page.keyboard.press("Escape")
    expect(button).to_be_focused()


def test_lost_server_is_reported(page):
    page.context.set_offline(True)
    draw(page, SEVEN)
    expect(page.locator("#answer")).to_contain_text("can't be reached")


def test_page_forbids_inline_and_outside_code(page, url):
    policy = page.request.get(url).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert set(re.findall(r"'[\w-]+'", policy)) == {"'none'", "'self'", "'script'"}


def test_token_is_asked_for_until_it_is_right_and_then_kept(browser):
    with running_server("--token", TOKEN) as server, visiting(browser, server.url) as page:
        field = page.get_by_label("Token", exact=True)
        expect(page.get_by_text("not on HTTPS")).to_be_hidden()
        page.add_init_script("Object.defineProperty(window, 'isSecureContext', {value: false})")
        page.reload()
        expect(page.get_by_text("not on HTTPS")).to_be_visible()
        field.fill("wrong")
        field.press("Enter")
        expect(page.get_by_text("refused that token")).to_be_visible()
        field.fill(TOKEN)
        field.press("Enter")
        expect(page.get_by_label("Model")).to_have_value("latin")
        page.reload()
        draw(page, SEVEN)
        expect(answer(page)).to_have_text("7")
