import re
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from functools import partial

import pytest

PATIENCE = 120_000  # ms


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "agv_fleet", "demo", "--port", "0", "--robots", "3", "--speed", "10"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as demo:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", demo.stdout.readline())[0]
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def test_a_browser_shows_the_robots_delivering(address):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(address)
        expect(page.locator("#floor .robot")).to_have_count(3, timeout=PATIENCE)
        expect(page.locator("#floor .robot.delivering").first).to_be_visible(timeout=PATIENCE)
        expect(page.get_by_role("status")).to_contain_text(re.compile(r"[1-9]\d* delivered"), timeout=PATIENCE)
        assert not errors


def test_it_answers_only_to_loopback_names(address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(address + "api/fleet").status == 200
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(urllib.request.Request(address + "api/fleet", headers={"Host": "rebound.example"}))
