"""Recoveries that are far out of line with their firm's size, such as one typed in the wrong unit.

Each recovery is set against what is typical for a firm of its size. All of that is measured by
medians, so the recovery that is being judged cannot move its own yardstick.
"""

import numpy as np

from veritas_ml.arrays import Array

# A recovery is out of line at this many standard deviations of the logs above the typical one.
# Log-normal recoveries get there once in 10,000 audits.
DEVIATIONS = 3.7
# However alike or unlike the other recoveries are, the limit stays between these multiples.
LEAST_MULTIPLE, GREATEST_MULTIPLE = 30.0, 300.0
FEWEST_FOR_A_MEDIAN, FEWEST_FOR_A_LINE = 3, 30
HIGH_BUT_USUAL = 0.9  # the quantile to which training lowers a recovery that is out of line
GREATEST_SHARE = 0.25  # of all other firms' recoveries together


def _slope(log_size: Array, log_recovery: Array) -> float:
    """Of the line through the medians of the smallest and the largest third of the firms."""
    if len(log_size) < FEWEST_FOR_A_LINE:
        return 1.0
    low, high = np.quantile(log_size, [1 / 3, 2 / 3])
    small, large = log_size <= low, log_size >= high
    run = np.median(log_size[large]) - np.median(log_size[small])
    rise = np.median(log_recovery[large]) - np.median(log_recovery[small])
    return float(np.clip(rise / run, 0, 1)) if run else 1.0


def _limit(excess: Array) -> float:
    """The log of the multiple of a typical recovery beyond which one is out of line."""
    if len(excess) < FEWEST_FOR_A_LINE:
        return float(np.log(GREATEST_MULTIPLE))
    # Only the upper half counts, since rounding and token amounts distort the lower. A normal
    # distribution's 90th percentile is 1.28 standard deviations above its median.
    deviation = np.quantile(excess, 0.9) / 1.28
    return float(np.clip(DEVIATIONS * deviation, np.log(LEAST_MULTIPLE), np.log(GREATEST_MULTIPLE)))


def _judge(amount: Array, size: Array) -> tuple[Array, Array]:
    """For positive amounts: the log of each over the typical one, and whether it is out of line."""
    log_amount, sized = np.log(amount), size > 0
    excess, beyond = np.zeros(len(amount)), np.zeros(len(amount), dtype=bool)
    if len(amount) >= FEWEST_FOR_A_MEDIAN:
        # This stands for the firms without a size, which can only be set against all the others.
        excess = log_amount - np.median(log_amount)
        beyond = excess > _limit(excess)
    if sized.sum() < FEWEST_FOR_A_MEDIAN:
        return excess, beyond | (sized & (amount > size))
    log_size = np.log(size[sized])
    for_size = log_amount[sized] - _slope(log_size, log_amount[sized]) * log_size
    excess[sized] = for_size - np.median(for_size)
    beyond[sized] = excess[sized] > _limit(excess[sized])
    return excess, beyond


def out_of_line(recovery: Array, size: Array) -> Array:
    """Which audits' yearly recoveries, or refunds, are far too large for their firm's size.

    Give it all closed audits, with both figures in one unit. A size may be NaN. With too few
    findings to compare, only one that exceeds the firm's size is out of line.
    """
    amount = np.abs(np.asarray(recovery, dtype=float))
    judged, beyond = amount > 0, np.zeros(len(amount), dtype=bool)
    beyond[judged] = _judge(amount[judged], np.asarray(size, dtype=float)[judged])[1]
    return beyond


def restraint(weight: Array, firm: Array, share: float = 0.0) -> Array:
    """For each row, the factor of at most 1 that keeps its firm from outweighing the others.

    A firm may weigh twice as much as the next one, or `share` of all the rest if that is more.
    """
    _, owner = np.unique(firm, return_inverse=True)
    totals = np.bincount(owner, weight)
    if np.count_nonzero(totals) < 2:
        return np.ones(len(weight))
    next_largest, largest = np.sort(totals)[-2:]
    limit = max(share * (totals.sum() - largest), 2 * next_largest)
    return np.asarray((limit / np.maximum(totals, limit))[owner])


def tempered(recovery: Array, size: Array, firm: Array) -> Array:
    """The recoveries as models learn them, so that no single audit rules a forecast.

    One that is out of line becomes a high but usual one for its firm's size. It stays a finding.
    """
    found, learned = recovery > 0, recovery.copy()
    amount = recovery[found]
    excess, beyond = _judge(amount, size[found])
    if beyond.any() and not beyond.all():
        usual = amount * np.exp(np.quantile(excess[~beyond], HIGH_BUT_USUAL) - excess)
        amount = np.where(beyond, np.minimum(usual, amount).clip(max=amount[~beyond].max()), amount)
    learned[found] = amount * restraint(amount, firm[found], GREATEST_SHARE)
    return learned
