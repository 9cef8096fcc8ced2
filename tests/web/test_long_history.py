from monitor.core.clock import DAY, HOUR, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.store import alerts, segments
from tests.support.watch import NOW


def test_a_page_reads_only_the_alerts_of_its_period_and_the_segments_of_its_stream(watch, monkeypatch):
    watch.ingest([{"input": "Hi", "time": iso(NOW - days * DAY), "tags": ["own"]} for days in (0, 400)])
    watch.ingest({"input": "Hi", "project": "other"})
    watch.ingest({"input": "Hi", "project": "third", "tags": ["foreign"]})
    with watch.monitor.store.write() as db:
        own, other, _ = (stream.pk for stream in segments.streams(db, ALL_PROJECTS))

        def alert(id_, stream, days, *, is_firing=False):
            since = NOW - days * DAY
            end = None if is_firing else since + HOUR
            return alerts.Alert(id_, stream, "latency", "latency", None, since, since, since, 1, 2, 9, resolved_at=end)

        old = [alert(f"old{days}", own, days) for days in range(20, 300)]
        alerts.save(db, [*old, alert("recent", own, 2), alert("elsewhere", other, 30, is_firing=True)])

    loaded = set()
    for module, name, field in ((alerts, "Alert", 0), (segments, "Segment", 4)):
        kind = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *row, kind=kind, field=field: loaded.add(row[field]) or kind(*row))
    for path in ("/", "/failures", "/status", "/turns"):
        assert "<title>(1) " in watch.http.get(f"{path}?project=default").text
    assert "foreign" not in loaded
    page = watch.http.get("/alerts?project=default").text
    assert ("/alerts/recent" in page, "/alerts/elsewhere" in page) == (True, True)
    assert not [name for name in loaded if name.startswith("old")]
    assert "/alerts/old150" in watch.http.get("/alerts?project=default&since=all").text
