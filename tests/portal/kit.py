import json
from datetime import date

from django.test import Client

from tests.kit import veritas

YEAR = date.today().year - 1
FILING = {
    "tin": "new-1",
    "fiscal_year": YEAR,
    "segment": "SME",
    "turnover": 840_000,
    "cash": "10.5",
}


def new_key(*options):
    """A key with scores, unless the options say otherwise."""
    answer = [] if "--limited" in options else ["--scores"]
    return veritas("apikey", "add", "portal", *answer, *options).out.strip()


class Portal:
    def __init__(self, *options):
        self.client = Client(headers={"Authorization": f"Bearer {new_key(*options)}"})

    def send(self, body, url="/api/v1/score/"):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.client.post(url, body, "application/json")

    def file(self, **changes):
        return self.send(FILING | changes)

    def batch(self, filings):
        return self.send(filings, "/api/v1/score/batch/")
