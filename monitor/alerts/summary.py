"""An alert in one sentence."""

from monitor.store.alerts import Alert


def summary_of(alert: Alert, judge: str | None) -> str:
    where = "".join(f" in {dimension} {value}" for dimension, value in alert.segment.items())
    before, after = alert.baseline or 0, alert.observed or 0
    usual, seen = _percentages(before, after)
    match alert.kind:
        case "drop":
            return f"{judge} fell from {usual} to {seen}{where}"
        case "floor":
            return f"{judge} is at {seen}, under its floor of {usual}"
        case "signal":
            return f"{alert.measure.removeprefix('signal:')} rose from {usual} to {seen} of turns{where}"
        case "latency":
            return f"typical latency rose from {before:,.0f} ms to {after:,.0f} ms{where}"
        case "cost":
            return f"the typical cost of a turn rose from ${_money(before)} to ${_money(after)}{where}"
        case "traffic_stopped":
            return f"traffic stopped: no turns, where earlier days had at least {before:,.0f}"
        case "judge_errors":
            return f"{judge} could not decide {seen} of its turns"
        case _:
            return f"{judge} is behind: at least {after:,.0f} turns have waited over half an hour"


def _percentages(a: float, b: float) -> tuple[str, str]:
    digits = 0 if abs(a - b) >= 0.05 else 1
    return f"{a:.{digits}%}", f"{b:.{digits}%}"


def _money(usd: float) -> str:
    return f"{usd:.2f}" if usd >= 0.1 else f"{float(f'{usd:.2g}'):.8f}".rstrip("0")
