"""What a declaration takes from its taxpayer, and the taxpayer from its declarations.

Files and filings both come here. Details are arrays of text, in which empty means not given.
"""

from collections.abc import Mapping

import numpy as np

from veritas_ml.arrays import Array

Details = Mapping[str, Array]
FOLLOWED = ("name", "segment", "activity_code", "sector", "office")
INHERITED = ("segment", "activity_code", "sector")


def either(first: Array, second: Array) -> Array:
    return np.where(first == "", second, first)


def sector_for(activity: Array, details: Details) -> Array:
    """A sector that was given holds only for the activity code that it was given with."""
    return np.where(activity == details["activity_code"], details["sector"], "")


def inherited(given: Details, taxpayer: Details) -> dict[str, Array]:
    """What a declaration is filed with."""
    own = {name: either(given[name], taxpayer[name]) for name in ("segment", "activity_code")}
    return own | {"sector": either(given["sector"], sector_for(own["activity_code"], taxpayer))}


def followed(taxpayer: Details, newest: Details, any_year: Details) -> dict[str, Array]:
    """A taxpayer follows its newest year. An older year only fills in what is blank."""
    own = {name: either(newest[name], either(taxpayer[name], any_year[name])) for name in FOLLOWED}
    older = (sector_for(own["activity_code"], details) for details in (taxpayer, any_year))
    return own | {"sector": either(newest["sector"], either(*older))}
