"""Uses our pages as a person would."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.drawing import draw_digit, encode

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1100, "height": 800}}

# Polylines in a box 10 wide and 16 high.
SEVEN = [(0, 0), (10, 0), (4, 16)]
FOUR = [(7, 16), (7, 0), (0, 11), (10, 11)]

# Only keeps a fault from hanging.
expect.set_options(timeout=20_000)


@contextmanager
def visiting(browser, url, **device):
    """Yield a page. It fails the test if it throws, breaks its policy or calls another server."""
    faults = []
    origin = "/".join(url.split("/")[:3])
    with browser.new_context(**(DESKTOP | device)) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith((origin, "data:")) or faults.append(r.url))
        page.goto(url)
        yield page
    assert not faults, faults


def on_pad(page, shape, left=0.4, height=0.5):
    """Return the shape's corners on the screen. `left` and `height` are shares of the pad."""
    pad = page.get_by_role("application", name="Drawing pad").bounding_box()
    unit = height * pad["height"] / 16
    corner = pad["x"] + left * pad["width"], pad["y"] + 0.25 * pad["height"]
    return [(corner[0] + x * unit, corner[1] + y * unit) for x, y in shape]


def draw(page, shape, lift=True, **place):
    first, *others = on_pad(page, shape, **place)
    page.mouse.move(*first)
    page.mouse.down()
    for point in others:
        page.mouse.move(*point, steps=2)
    if lift:
        page.mouse.up()


def choose(page, files):
    """`files` maps names to contents, or to the digit to draw."""
    contents = {n: encode(draw_digit(c)) if isinstance(c, int) else c for n, c in files.items()}
    page.get_by_label("Choose files").set_input_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in contents.items()]
    )


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
