"""The dashboard in a real browser."""

from playwright.sync_api import expect

from benchmarks.browser import IDLE

expect.set_options(timeout=40_000)


def answer(page):
    return page.locator("h3").first


def settle(page):
    page.wait_for_timeout(400)
    page.wait_for_selector(IDLE)


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def made_ahead(page, frames):
    page.wait_for_function(f"window.ndsvizFrames?.size >= {frames}")


def download(page, button):
    settle(page)
    with page.expect_download() as started:
        button.click()
    return started.value


class SlowLink:
    """Holds the server's messages back, and then lets them all arrive at once. Make it before the page loads."""

    def __init__(self, page):
        self.page, self.held = page, None
        page.route_web_socket("**/stream", self._connect)

    def _connect(self, browser):
        self.browser = browser
        browser.connect_to_server().on_message(self._carry)

    def _carry(self, message):
        if self.held is None:
            self.browser.send(message)
        else:
            self.held.append(message)

    def hold(self):
        self.held = []

    def wait_for(self, words):
        """Until the server has sent these bytes, and has then been silent for a second."""
        for _ in range(40):
            before = len(self.held)
            self.page.wait_for_timeout(1000)
            if len(self.held) == before and any(words in message for message in self.held):
                return
        raise AssertionError(f"The server never sent {words}")

    def release(self):
        """To a tab that is busy for a second, so that it opens them all in one go."""
        self.page.evaluate("setTimeout(() => { for (const end = Date.now() + 1000; Date.now() < end; ); })")
        while self.held:
            self.browser.send(self.held.pop(0))
        self.held = None
