"""The labelling page in Chromium, with a clock that moves only when a test moves it."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from support.labelling import GOLD
from tagwren.text.spans import to_spans

PATIENCE_MS = 30_000
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
_GLANCE_MS = 600
# Playwright's own waits poll, and would take up most of the tests' time.
_IDLE = """() => new Promise((resolve) => {
    const idle = 'body[aria-busy="false"], body.guarded, dialog[open]';
    const check = () => document.querySelector(idle) && resolve(document.body.className);
    new MutationObserver(check).observe(document, { attributes: true, subtree: true });
    check();
})"""

# Not `page.route`: on a busy machine, a request can start before Chromium has begun to intercept.
_SPOIL_NEXT = """([route, fault]) => {
    const fetch = window.fetch;
    let isArmed = true;
    window.fetch = async (url, options) => {
        if (!isArmed || url !== `api/${route}`) return fetch(url, options);
        isArmed = false;
        if (fault === "reply") await fetch(url, options);
        if (fault === "stall") await new Promise((resolve) => (options.signal.onabort = resolve));
        throw new TypeError("Failed to fetch");
    };
}"""

# Each visible control that is under 44 px, or that lies off the side of the screen.
HARD_TO_HIT = """() => [...document.querySelectorAll("button, li, label, #picker-input, .token")]
    .filter((one) => one.checkVisibility())
    .filter((one) => {
        const { width, height, left, right } = one.getBoundingClientRect();
        return Math.min(width, height) < 44 || left < 0 || right > screen.width;
    })
    .map((one) => one.textContent)"""

# What falls short of WCAG AA: 4.5 to 1 for text, and 3 to 1 for the lines that carry meaning.
LOW_CONTRAST = """() => {
    const style = getComputedStyle;
    const parse = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const over = ([r, g, b, alpha = 1], below, opacity = 1) =>
        [r, g, b].map((part, at) => below[at] + alpha * opacity * (part - below[at]));
    const behind = (one) =>
        one ? over(parse(style(one).backgroundColor), behind(one.parentElement)) : [255, 255, 255];
    const opacity = (one) => (one ? style(one).opacity * opacity(one.parentElement) : 1);
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const luminance = (colour) =>
        [0.2126, 0.7152, 0.0722].reduce((sum, by, at) => sum + by * linear(colour[at] / 255), 0.05);
    const faults = [];
    function check(one, property, least) {
        const front = over(parse(style(one)[property]), behind(one), opacity(one));
        const [a, b] = [front, behind(one)].map(luminance);
        const ratio = Math.max(a / b, b / a);
        if (!(ratio >= least)) faults.push(`${one.textContent}: ${property} ${ratio.toFixed(2)}`);
    }
    for (const one of document.querySelectorAll("body *")) {
        if (!one.checkVisibility()) continue;
        const hasText = [...one.childNodes].some((node) => node.data?.trim());
        if (hasText || one.matches("#picker-input")) check(one, "color", 4.5);
        if (one.matches("button, #picker-input, .own .word")) check(one, "borderBottomColor", 3);
        if (one.matches(".selected, [aria-selected=true]")) check(one, "outlineColor", 3);
    }
    return faults;
}"""

expect.set_options(timeout=PATIENCE_MS)


class Tab:
    def __init__(self, page, url):
        self.page = page
        self.message, self.count = page.locator("#message"), page.locator("#count")
        self.rows = page.locator("#picker-rows li")
        page.goto(url)
        self.settle()

    def idle(self):
        """Waits until the page has done what it was asked. No time passes on its clock."""
        return self.page.evaluate(_IDLE)

    def settle(self):
        """Also lets the moment pass that a person needs to see the result."""
        if "guarded" in self.idle():
            self.wait(_GLANCE_MS)

    def wait(self, time):
        self.page.clock.fast_forward(time)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            if key in ("Enter", "Escape", "s", "u"):
                self.settle()

    def hurry(self, *keys):
        """Presses each key a tenth of a second after the page has dealt with the one before."""
        for key in keys:
            self.page.keyboard.press(key)
            self.idle()
            self.wait(100)
        self.settle()

    def button(self, name):
        return self.page.locator("button:visible", has=self.page.get_by_text(name, exact=True))

    def centre(self, locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def enter(self, text):
        self.page.fill("#picker-input", text)
        dialog = self.page.get_by_role("dialog", name=self.page.text_content("#picker-title"))
        self.page.keyboard.press("Enter")
        expect(dialog).to_be_hidden()  # It takes the keys until its search has answered.
        self.settle()

    def correct(self, text):
        """Opens the latest earlier answer that holds `text`."""
        self.press("e")
        self.enter(text)

    def texts(self, selector=".word"):
        return self.page.locator(selector).all_text_contents()

    @property
    def sentence(self):
        return " ".join(self.texts())

    def mark_gold(self):
        tokens = self.texts()
        if any(self.texts(".tag")):
            self.press("Home", "Shift+End", "0")
        for first, end, kind in to_spans(GOLD[tuple(tokens)]):
            self.press("Home", *["ArrowRight"] * first, *["Shift+ArrowRight"] * (end - first - 1))
            self.press({"PER": "1", "LOC": "2"}[kind])
        return " ".join(tokens)

    def drop_request(self, route):
        """The next such request never reaches the server."""
        self.page.evaluate(_SPOIL_NEXT, [route, "request"])

    def drop_reply(self, route):
        """The server carries out the next such request, and its reply is lost."""
        self.page.evaluate(_SPOIL_NEXT, [route, "reply"])

    def stall_request(self, route):
        """The next such request gets neither a reply nor an error, until the page gives up."""
        self.page.evaluate(_SPOIL_NEXT, [route, "stall"])


def new_context(browser, faults, **options):
    """A window that notes in `faults` each script error and each request to anywhere else."""
    context = browser.new_context(**options)
    context.set_default_timeout(PATIENCE_MS)
    context.clock.install(time=0)
    context.clock.pause_at(3600)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda r: urlsplit(r.url).hostname == "127.0.0.1" or faults.append(r.url))
    return context
