"""Pass rates and mean scores of weighted, clustered samples, with 95% intervals."""

from dataclasses import dataclass
from math import inf, sqrt

Z = 1.959964


@dataclass(frozen=True, slots=True)
class Sums:
    """Sums that add up across periods. A verdict has weight w, and y is its score, or 1 for a pass."""

    n: float = 0
    w: float = 0
    wy: float = 0
    ww: float = 0
    # Over sessions, with W and Y a session's own sums of w and wy: ΣW², ΣWY and ΣY².
    session_ww: float = 0
    session_wy: float = 0
    session_yy: float = 0


@dataclass(frozen=True, slots=True)
class Rate:
    """An estimate (`value`), with the `low` and `high` ends of its 95% interval."""

    value: float
    low: float
    high: float


def wilson(share: float, n: float) -> Rate:
    """Return Wilson's interval for a `share` of `n` trials."""
    spread = Z * Z / n
    centre = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread * spread / 4) / (1 + spread)
    return Rate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def rate_of(sums: Sums) -> Rate | None:
    """Return the weighted rate in `sums`, with Wilson's interval on the effective n. None if there is no verdict."""
    return wilson(min(1.0, sums.wy / sums.w), effective_n(sums)) if sums.n else None


def effective_n(sums: Sums) -> float:
    """Return Kish's effective n for `sums`, or less where a session's verdicts agree with each other."""
    share = min(1.0, sums.wy / sums.w)
    kish = sums.w**2 / sums.ww
    variance = (sums.session_yy - 2 * share * sums.session_wy + share**2 * sums.session_ww) / sums.w**2
    return min(kish, max(1.0, share * (1 - share) / variance)) if variance > 1e-15 else kish


def mean_of(sums: Sums, scale: tuple[float, float] | None = None) -> Rate | None:
    """Return the weighted mean of the scores in `sums`, with an interval that allows for weights and sessions.

    A small sample often lacks the rare, heavily weighted scores at the ends of the `scale`, and its own spread would
    then be too narrow. So the interval counts one more session at each end, as Agresti and Coull's does for a rate.
    With no scale and under two sessions' worth of scores, nothing is known of the spread, and the ends are infinite.
    """
    if not sums.n:
        return None
    mean, sessions = sums.wy / sums.w, sums.w**2 / sums.session_ww
    usual_weight, ends = sums.session_ww / sums.w, scale or ()
    total = sums.w + usual_weight * len(ends)
    centre = (sums.wy + usual_weight * sum(ends)) / total
    squares = max(0.0, sums.session_yy - 2 * centre * sums.session_wy + centre**2 * sums.session_ww)
    squares += sum((usual_weight * (end - centre)) ** 2 for end in ends)
    freedom = sessions + len(ends) - 1
    if freedom < 1 - 1e-9:
        return Rate(mean, -inf, inf)
    half = _student_quantile(freedom) * sqrt(squares * (freedom + 1) / freedom) / total
    lowest, highest = scale or (-inf, inf)
    return Rate(mean, min(mean, max(lowest, centre - half)), max(mean, min(highest, centre + half)))


def _student_quantile(freedom: float) -> float:
    """The 97.5% point of Student's t, by Fisher's expansion. The last term is fitted to be exact at 1 degree."""
    return Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 2.995 / freedom**5
