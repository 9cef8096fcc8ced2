"""Pass rates of weighted, clustered samples, with 95% intervals."""

from dataclasses import dataclass
from math import sqrt

Z = 1.959964


@dataclass(frozen=True, slots=True)
class Sums:
    """Sums that add up across periods. A verdict has weight w, and y is 1 for a pass."""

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
    value: float
    low: float
    high: float


def wilson(share: float, n: float) -> Rate:
    spread = Z * Z / n
    centre = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread * spread / 4) / (1 + spread)
    return Rate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def rate_of(sums: Sums) -> Rate | None:
    """Wilson's interval on the effective n."""
    return wilson(min(1.0, sums.wy / sums.w), effective_n(sums)) if sums.n else None


def effective_n(sums: Sums) -> float:
    """Kish's effective n, or less where a session's verdicts agree with each other."""
    share = min(1.0, sums.wy / sums.w)
    kish = sums.w**2 / sums.ww
    variance = (sums.session_yy - 2 * share * sums.session_wy + share**2 * sums.session_ww) / sums.w**2
    return min(kish, max(1.0, share * (1 - share) / variance)) if variance > 1e-15 else kish
