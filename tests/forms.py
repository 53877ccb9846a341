"""Sends a page's forms as a browser would."""

from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.test import Client

from apps.core.guard import TOKEN_FIELD


class _Forms(HTMLParser):
    """Each form that posts, as its action and the values that its fields hold."""

    def __init__(self, html):
        super().__init__()
        self.found, self.values, self.field = [], {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.values = {}
            if given.get("method") == "post":
                self.found.append((given.get("action", ""), self.values))
        elif tag in ("select", "textarea"):
            self.field = (tag, given.get("name"))
        elif tag == "option" and ("selected" in given or self.field[1] not in self.values):
            self.values[self.field[1]] = [given["value"]]
        elif tag == "input" and "name" in given and given.get("type") != "file":
            is_a_box = given.get("type") in ("checkbox", "radio")
            if not is_a_box or "checked" in given:
                value = given.get("value") or ("on" if is_a_box else "")
                self.values.setdefault(given["name"], []).append(value)

    def handle_data(self, data):
        if self.field and self.field[0] == "textarea":
            self.values[self.field[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.field = None


class Form:
    """A form as a page showed it. It can be sent later, and more than once."""

    def __init__(self, client, url, response):
        self.client, self.url, self.response = client, url, response
        page = response.request["PATH_INFO"]
        forms = _Forms(response.text).found if response.status_code in (200, 409) else []
        path = urlsplit(url).path
        matching = (v for action, v in forms if urlsplit(urljoin(page, action)).path == path)
        self.values = next(matching, {})

    def __getitem__(self, name):
        return self.values[name][-1]

    def send(self, **changes):
        """A change to None empties the field, or takes its tick away."""
        values = {name: v for name, v in (self.values | changes).items() if v is not None}
        return Client.post(self.client, self.url, values)

    def shown_again(self, response):
        return Form(self.client, self.url, response)


class Browser(Client):
    def form(self, url):
        """Open the page that has the form which posts to this address."""
        return Form(self, url, self.get(url, follow=True))

    def post(self, path, data=None, *arguments, **options):
        """Open the form's page afresh, and send only these values with its token."""
        if not arguments and TOKEN_FIELD not in (data := data or {}):
            data = data | {TOKEN_FIELD: self.form(path).values.get(TOKEN_FIELD, "")}
        return super().post(path, data, *arguments, **options)
