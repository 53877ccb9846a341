import pytest
from django.contrib.auth.hashers import make_password
from django.db import connections
from playwright.sync_api import sync_playwright

from tests.kit import PASSWORD, person
from tests.services import free_port, is_healthy, program, start_veritas, wait_for


@pytest.fixture
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
        yield browser
        browser.close()
        connections.close_all()  # under Playwright's event loop, Django keeps a separate connection


class Site:
    """`veritas serve` on the test's database. Ask for `db` or `trained` before this fixture."""

    def __init__(self, browser, url):
        self.browser, self.url, self.complaints = browser, url, []

    def log_in(self, role, office=None, width=1280):
        user = person(role, office)
        user.password = make_password(PASSWORD, hasher="pbkdf2_sha256")
        user.save()
        page = self.browser.new_context(
            base_url=self.url, viewport={"width": width, "height": 800}
        ).new_page()
        page.set_default_timeout(90_000)
        page.on("console", lambda said: said.type == "error" and self.complaints.append(said.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("dialog", lambda dialog: (self.complaints.append("a script ran"), dialog.dismiss()))
        page.on(
            "request",
            lambda sent: sent.url.startswith(self.url) or self.complaints.append(sent.url),
        )
        page.goto("/")
        page.get_by_label("User name").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Log out").wait_for()
        return page


@pytest.fixture
def site(chromium, tmp_path):
    port = free_port()
    server = start_veritas(
        "serve", "--port", port, log=tmp_path / "serve.log", env={"VERITAS_TICK": "1"}
    )
    try:
        own = Site(chromium, f"http://127.0.0.1:{port}")
        wait_for(lambda: is_healthy(own.url), "the web server")
        yield own
    finally:
        server.kill()
    assert own.complaints == []
    assert "ERROR" not in server.log.read_text()
