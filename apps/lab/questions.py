"""What can be asked of the register."""

from django.utils.translation import gettext_lazy as _

QUESTIONS = {
    "sme": _("SME layer 1: would an audit find anything?"),
    "layer_2": _("SME layer 2: does a finding reach the threshold?"),
    "lt": _("LT: does the recovery reach the threshold?"),
}
RULES = {
    "recovery": _("Any recovery is a finding"),
    "income": _("Assessed income is at least 15% above declared"),
}
