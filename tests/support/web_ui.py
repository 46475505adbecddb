"""The web UI in Chromium, through Playwright."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import eventually

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 375, "height": 740}
DEADLINE_MS = 90_000
RUN_AXE = """async () => {
    // What a mild rule finds would be left out below, so such rules are not run.
    const mild = axe._audit.rules.filter((it) => ["minor", "moderate"].includes(it.impact));
    const { violations } = await axe.run({
        rules: Object.fromEntries(mild.map((it) => [it.id, { enabled: false }])),
        iframes: false,
        selectors: false,
        resultTypes: ["violations"],
    });
    return violations
        .filter((it) => ["serious", "critical"].includes(it.impact))
        .flatMap((it) => it.nodes.map((node) => `${it.id}: ${node.html} ${node.failureSummary}`));
}"""
SETTLE = """async () => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const ending = document.getAnimations().filter((it) => it.effect.getTiming().iterations < 2);
    await Promise.allSettled(ending.map((it) => it.finished));
}"""

expect.set_options(timeout=DEADLINE_MS)


class Browser:
    def __enter__(self):
        named = (os.environ.get("CRAWLYARD_CHROMIUM"), "chromium-headless-shell", "chromium")
        program = next(filter(None, (shutil.which(it) for it in named if it)), None)
        self._playwright = sync_playwright().start()
        only_loopback = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost"
        self._chromium = self._playwright.chromium.launch(
            executable_path=program,
            args=[f"--host-resolver-rules={only_loopback}", "--no-proxy-server", "--disable-gpu"],
        )
        return self

    def __exit__(self, *_):
        self._chromium.close()
        self._playwright.stop()

    def window(self, server, client=None, screenshots=None):
        stored = [{"name": "crawlyard.token", "value": client.token}] if client else []
        context = self._chromium.new_context(
            base_url=server,
            viewport=DESKTOP,
            locale="en-GB",
            timezone_id="Europe/Dublin",
            reduced_motion="reduce",
            storage_state={"cookies": [], "origins": [{"origin": server, "localStorage": stored}]},
        )
        context.set_default_timeout(DEADLINE_MS)
        home = f"/orgs/{client.info()['slug']}" if hasattr(client, "id") else ""
        return Window(context.new_page(), server, home, screenshots)


class Window:
    def __init__(self, page, server, home, screenshots):
        self.page = page
        self.problems = []
        self.player = page.frame_locator("iframe[title=Replay]")
        self.archived = self.player.frame_locator("iframe")
        self._server = server
        self._home = home
        self._screenshots = screenshots

        def on_console(message):
            if "Content Security Policy" in message.text and server in message.location["url"]:
                self.problems.append(message.text)

        page.on("console", on_console)
        page.on(
            "pageerror", lambda it: server in (it.stack or "") and self.problems.append(it.stack)
        )

    def go(self, path):
        """A path that does not start with a slash is within the client's organisation."""
        self.page.goto(path if path.startswith(("/", "http")) else f"{self._home}/{path}")
        return self

    def beside(self, path):
        """Another tab of the same browser."""
        return Window(self.page.context.new_page(), self._server, self._home, None).go(path)

    def role(self, role, name=None, exact=True):
        return self.page.get_by_role(role, name=name, exact=exact)

    def press(self, name, role="button"):
        self.role(role, name).click()

    def fill(self, **fields):
        """By label, with `_` for a space."""
        for label, value in fields.items():
            self.page.get_by_label(label.replace("_", " "), exact=True).fill(value)

    def choose(self, label, option):
        self.role("combobox", label).click()
        self.press(option, "option")

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def check(self, name):
        """Of a view that has loaded: axe finds nothing serious, and it fits on a phone.

        With SCREENSHOTS=FOLDER it is also pictured there, and checked in dark colours too.
        """
        expect(self.role("status", "Loading")).to_have_count(0)
        self.page.mouse.move(0, 0)
        self._look(name, audit=True)
        if self._screenshots:
            self.page.emulate_media(color_scheme="dark")
            self._look(f"{name}-dark", audit=True)
            self.page.emulate_media(color_scheme="light")
        self.page.set_viewport_size(PHONE)
        try:
            fits = "document.documentElement.scrollWidth <= innerWidth"
            eventually(lambda: self.page.evaluate(fits), 20)
            self._look(f"{name}-phone", audit=False)
        finally:
            self.page.set_viewport_size(DESKTOP)

    def _look(self, name, audit):
        if audit:
            if not self.page.evaluate("'axe' in window"):
                self.page.evaluate(AXE.read_text())
            # A colour that is caught in the middle of a fade is no fault.
            for _ in range(4):
                self.page.evaluate(SETTLE)
                if not (violations := self.page.evaluate(RUN_AXE)):
                    break
        if self._screenshots:
            self.page.evaluate("scrollTo(0, 0)")
            self.page.evaluate(SETTLE)
            self.page.screenshot(path=Path(self._screenshots, f"{name}.png"), full_page=True)
        assert not (audit and violations), f"{name}:\n" + "\n".join(violations)
