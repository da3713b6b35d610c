"""Firefox over WebDriver BiDi. Playwright cannot drive Debian's build, and Debian has no geckodriver for Selenium."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")["context"]
        self.in_tab("browsingContext.setViewport", viewport={"width": 1440, "height": 900})

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def in_tab(self, method, **params):
        return self.call(method, context=self.tab, **params)

    def evaluate(self, script):
        found = self.call("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=False)
        return found["result"] if "sharedId" in found.get("result", {}) else found.get("result", {}).get("value")

    def until(self, script):
        for _ in range(600):
            if found := self.evaluate(script):
                return found
            time.sleep(0.1)
        raise TimeoutError(script)

    def find(self, selector, text=""):
        every = f"[...document.querySelectorAll({selector!r})]"
        return {"sharedId": self.until(f"{every}.find(each => each.textContent.includes({text!r}))")["sharedId"]}

    def mouse(self, element, x=0, *presses):
        move = {"type": "pointerMove", "x": x, "y": 0, "origin": {"type": "element", "element": element}}
        actions = [move, *({"type": f"pointer{each}", "button": 0} for each in presses)]
        self.in_tab("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def click(self, selector, text=""):
        self.mouse(self.find(selector, text), 0, "Down", "Up")

    def type(self, text):
        actions = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self.in_tab("input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}])


@contextmanager
def firefox(program, folder):
    """Its downloads go to `folder`."""
    (profile := folder / "profile").mkdir()
    settings = {"browser.download.dir": str(folder), "browser.download.folderList": 2}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in settings.items()))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
