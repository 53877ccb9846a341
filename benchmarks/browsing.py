"""The pages, a plan's steps and the batch endpoint, over HTTP."""

import re
import time
from datetime import date
from itertools import count

import requests

LOADS = 20
QUARTER = f"{date.today().year}Q4"
# What a filing makes them work out again.
FOLLOW_FILINGS = {
    "head": ["/declarations/", "/declarations/?sort=name", "/plans/new/"],
    "director": ["/what-if/", "/results/", "/models/1/drift/"],
}


class Visitor:
    def __init__(self, url, cookies=None, headers=None):
        self.url, self.cookies, self.headers = url, dict(cookies or {}), headers or {}

    def seconds(self, address, status=200, **body):
        token = {"X-CSRFToken": self.cookies.get("csrftoken", "")}
        start = time.perf_counter()
        self.last = requests.request(
            "POST" if body else "GET",
            self.url + address,
            cookies=self.cookies,
            headers=self.headers | token,
            allow_redirects=False,
            **body,
        )
        seconds = time.perf_counter() - start
        assert self.last.status_code == status, (address, self.last.status_code)
        self.cookies |= self.last.cookies.get_dict()
        return seconds

    def sending(self, address, **values):
        """The seconds that a form takes to send. Opening its page first is not timed."""
        self.seconds(address)
        token = re.search(r'name="form_token" value="([^"]+)"', self.last.text)[1]
        return self.seconds(address, 302, data=values | {"form_token": token})


def _summarise(what, loads):
    """`loads` holds each page's seconds."""
    pages = sorted((sorted(own)[-2], max(own), page) for page, own in loads.items())
    middle, slow = 1000 * pages[len(pages) // 2][0], sum(own[0] > 0.2 for own in pages)
    print(f"  {len(pages)} {what}: the middle one's p95 is {middle:.0f} ms; {slow} are over 200 ms")
    for p95, slowest, page in pages[::-1][:4]:
        print(f"    p95 {1000 * p95:5.0f} ms, slowest {1000 * slowest:5.0f} ms: {page}", flush=True)


def _filing(number):
    return {
        "tin": f"new-{number}",
        "fiscal_year": date.today().year - 2,
        "segment": "SME",
        "turnover": 100_000 + number,
    }


def _quarter(show, head, director):
    brief = {"quarter": QUARTER, "capacity": 5_000, "fill": "on"}
    drafting = head.sending("/plans/new/", **brief)
    plan = head.last.headers["Location"]
    show("List of 5,000, in the browser", drafting + head.seconds(f"{plan}list.xlsx"))
    steps = [
        head.sending(f"{plan}cases/", all="on"),
        head.sending(f"{plan}submit/"),
        director.sending(f"{plan}decide/", approve=""),
    ]
    show("Assign, submit and approve it", sum(steps))
    show("Carry it over", head.sending(f"{plan}end/", carry=""))


def browse(show, veritas, thresholds, baseline):
    asked, key = (
        veritas.module("inside", "pages"),
        veritas("apikey", "add", "bench", "--scores").out.strip(),
    )
    url, numbers = veritas.serve("web"), count()
    staff = {role: Visitor(url, {"sessionid": cookie}) for role, (cookie, _) in asked.items()}
    portal = Visitor(url, headers={"Authorization": f"Bearer {key}"})

    def after_a_filing(role, address):
        portal.seconds("/api/v1/score/", 201, json=_filing(next(numbers)))
        return staff[role].seconds(address)

    _summarise(
        "pages",
        {
            f"{role} {address}": [staff[role].seconds(address) for _ in range(LOADS)]
            for role, (_, addresses) in asked.items()
            for address in addresses
        },
    )
    question = (
        f"segment=SME&quarter={QUARTER}&capacities=100&thresholds={thresholds.replace(',', '+')}"
    )
    question += "".join(
        f"&strategies={own}" for own in ("expected", "cascade", "dual_head", "largest")
    )
    show("What-if, in the browser", staff["director"].seconds(f"/what-if/?{question}"), baseline)
    _summarise(
        "pages, with a filing before each load",
        {
            f"{role} {address}": [after_a_filing(role, address) for _ in range(LOADS)]
            for role, addresses in FOLLOW_FILINGS.items()
            for address in addresses
        },
    )
    batch = [_filing(next(numbers)) for _ in range(1_000)]
    show("A batch of 1,000 filings", portal.seconds("/api/v1/score/batch/", json=batch))
    _quarter(show, staff["head"], staff["director"])
    veritas.stop()
