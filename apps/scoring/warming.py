"""Loads what the first filing and the first list would otherwise wait for."""

from contextlib import closing, suppress

import numpy as np
from django.db import DatabaseError, connection

from apps.core.errors import Refusal
from apps.register import reader
from apps.scoring.ledger import ledger_of
from apps.scoring.loading import active_set, models_of
from apps.scoring.models import Sheet


def warm_up() -> None:
    with closing(connection), suppress(Refusal, DatabaseError):
        for model in models_of(active_set()).segments.values():
            for member in model.members.values():
                member.margin(np.ones((1, len(model.space.names)), dtype=np.float32))
        ledger_of(Sheet.objects.live().get())
        reader.audits_as_of(*reader.audit_stamp())
