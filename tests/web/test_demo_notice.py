from threading import Event

from monitor.demo.run import is_caught_up


def test_the_demo_says_that_it_is_loading_until_its_history_has_been_checked(watch):
    loaded = watch.http.app.state.demo = Event()
    assert "still loading" in watch.http.get("/").text
    watch.ingest([{"input": "Hi", "output": "Hello"}])
    watch.post("turns", [{"input": "Bye", "output": "Goodbye"}])
    page = watch.http.get("/").text
    assert "still loading" in page and "No alert is firing" not in page and not is_caught_up(watch.monitor)
    watch.tick(60)
    watch.tick(60)
    assert is_caught_up(watch.monitor)
    loaded.set()
    page = watch.http.get("/").text
    assert "still loading" not in page and "No alert is firing" in page and "This is a demo" in page
