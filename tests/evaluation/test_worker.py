import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from monitor import pipeline
from monitor.core.clock import DAY, HOUR, iso
from monitor.runtime import runner
from monitor.store import queues
from tests.support.processes import eventually, free_port
from tests.support.servers import ScriptedAnthropic
from tests.support.traffic import distinct_turns, model_span, otlp, pairs, root_span, trace_id
from tests.support.watch import NOW

RIGHT = {"name": "right", "question": "Is it right?"}


def counts(watch, **query):
    row = watch.rate("right", **query)
    return {key: row[key] for key in ("n", "errors", "skipped", "pending") if row[key]}


def times_asked(server):
    return Counter(request.json["messages"][-1]["content"] for request in server.requests)


def test_after_an_outage_and_rate_limiting_every_turn_has_one_verdict(judged, model_server, database_url):
    turns, usual = distinct_turns(40), model_server.answer
    down = judged({"base_url": f"http://127.0.0.1:{free_port()}"}, database_url=database_url)
    down.ingest(turns[:20])
    assert "could not be reached" in down.problems()["failed_model_calls"]["detail"]

    watch = judged(database_url=database_url)
    watch.post("turns", turns[20:])
    for response in [(503, {}, {}), (500, {}, {}), (429, {}, {})]:
        model_server.answer = lambda _, response=response: response
        for _ in range(2):
            watch.tick(70)
    assert counts(watch) == {"pending": 40}

    model_server.requests.clear()
    tries = Counter()

    def admit_each_third_try(request):
        tries[prompt := str(request.json["messages"])] += 1
        return usual(request) if tries[prompt] > 2 else (429, {}, {"retry-after": "0"})

    model_server.answer = admit_each_third_try
    watch.run()
    assert counts(watch) == {"n": 40}
    assert all(len(turn["verdicts"]) == 1 for turn in watch.items("turns"))
    assert watch.status()["backlog"] == 0


def test_every_worker_obeys_a_long_retry_after(judged, model_server):
    watch = judged({"concurrency": 1})
    model_server.answer = lambda _: (429, {}, {"retry-after": "600"})
    watch.ingest(distinct_turns(5))
    del model_server.answer
    other = judged({"concurrency": 1})
    other.tick(590)
    other.run()
    assert len(model_server.requests) == 1
    other.tick(20)
    other.run()
    assert counts(other) == {"n": 5}


def test_a_call_that_never_returns_holds_up_no_other(judged, model_server):
    watch, over, usual = judged({"timeout_seconds": 600}), threading.Event(), model_server.reply
    model_server.reply = lambda prompt: usual(prompt) if "t0?" not in prompt or over.wait() else ""
    watch.post("turns", distinct_turns(40))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(watch.run)
        try:
            eventually(lambda: len(watch.items("turns", verdict="pass")) == 39)
            assert [turn["id"] for turn in watch.items("turns", verdict="pending")] == ["t0"]
        finally:
            over.set()
    running.result()
    assert counts(watch) == {"n": 40}


def test_a_time_out_is_on_the_status_page(judged, model_server):
    watch, over = judged({"timeout_seconds": 0.05}), threading.Event()
    model_server.reply = lambda _: str(over.wait())
    watch.ingest(distinct_turns(1))
    over.set()
    assert "no reply in 0.05 s" in watch.problems()["failed_model_calls"]["detail"]
    assert counts(watch) == {"pending": 1}


def test_a_turn_that_the_model_always_chokes_on_ends_as_an_error(judged, model_server):
    watch, usual = judged(), model_server.answer
    model_server.answer = lambda request: (500, {}, {}) if b"bad0" in request.body else usual(request)
    watch.ingest(distinct_turns(1, name="bad"))
    for name in "abc":
        watch.ingest(distinct_turns(1, name=name))
    assert counts(watch) == {"n": 3, "errors": 1}


def test_an_unreadable_reply_is_neither_pass_nor_failure(judged, model_server):
    watch, usual = judged(), model_server.reply
    model_server.reply = lambda prompt: "Hmm." if "t0?" in prompt else usual(prompt)
    watch.ingest(distinct_turns(3))
    assert (counts(watch), watch.rate("right")["pass_rate"]) == ({"n": 2, "errors": 1}, 1)
    assert "neither pass nor fail" in watch.problems()["judge_errors"]["detail"]


def test_two_workers_ask_once_for_each_turn(judged, model_server, postgres_url):
    workers = [judged(database_url=postgres_url) for _ in range(2)]
    workers[0].post("turns", distinct_turns(70))
    workers[1].now = workers[0].now
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda worker: worker.run(), workers))
    workers[0].run()
    assert counts(workers[0]) == {"n": 70}
    assert list(times_asked(model_server).values()) == [1] * 70


def test_a_worker_that_lost_its_lease_writes_nothing(judged, model_server):
    slow, other, over, usual = judged(), judged(), threading.Event(), model_server.reply
    model_server.reply = lambda prompt: "FAIL" if len(model_server.requests) == 1 and over.wait() else usual(prompt)
    slow.post("turns", distinct_turns(1))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(slow.run)
        try:
            eventually(lambda: model_server.requests)
            other.tick(HOUR / 1e6)
            slow.now = other.now + 60 * 10**6
        finally:
            over.set()
    running.result()
    assert other.verdicts("t0") == {"right": "pass"}


def test_calls_at_once_are_bounded(judged, model_server):
    watch, in_hand, most, usual = judged({"concurrency": 2}), [], [], model_server.reply
    pair = threading.Barrier(2)

    def reply(prompt):
        in_hand.append(prompt)
        most.append(len(in_hand))
        pair.wait(60)
        in_hand.remove(prompt)
        return usual(prompt)

    model_server.reply = reply
    watch.ingest(distinct_turns(10))
    assert max(most) == 2


def test_the_same_content_is_paid_for_once(judged, model_server):
    watch = judged()
    watch.ingest(distinct_turns(3, input="When?"))
    watch.ingest(distinct_turns(3, input="When?", name="later"))
    assert (counts(watch), len(model_server.requests)) == ({"n": 6}, 1)
    judged(judges=[RIGHT | {"question": "Is it so?"}]).ingest(distinct_turns(1, input="When?", name="new"))
    assert len(model_server.requests) == 2


def test_a_revised_turn_has_its_verdict_replaced(judged):
    watch = judged()
    watch.ingest(distinct_turns(1))
    watch.ingest(distinct_turns(1, output="WRONG"))
    assert (counts(watch), watch.verdicts("t0")) == ({"n": 1}, {"right": "fail"})


def test_mondays_turn_judged_on_tuesday_counts_on_monday(judged):
    watch = judged()
    watch.ingest(distinct_turns(2, end=NOW - DAY))
    assert counts(watch, until=iso(NOW - 12 * HOUR)) == {"n": 2}
    assert not any(row["n"] for row in watch.items("report", since=iso(NOW - 12 * HOUR)))


def test_the_judges_own_calls_are_never_judged(judged, model_server):
    watch = judged()
    watch.ingest(distinct_turns(1))
    messages = model_server.requests[0].json["messages"]
    traced = model_span(1, 2, "")
    traced.parent_span_id = b""
    del traced.attributes[2:4]
    for index, message in enumerate(messages):
        traced.attributes.extend(pairs({f"llm.input_messages.{index}.message.{k}": v for k, v in message.items()}))
    watch.send_otlp(otlp(traced, root_span(2, "Hello?", "Hi.")))
    watch.ingest([{"id": "as a record", "history": messages[:1], "input": messages[1]["content"], "output": "pass"}])
    assert {turn["id"] for turn in watch.items("turns") if turn["verdicts"]} == {"t0", trace_id(2)}
    assert len(model_server.requests) == 2


def test_the_model_reads_and_leaves_only_scrubbed_text(judged, model_server):
    example = {"input": "I am eve@example.com", "output": "No.", "verdict": "fail"}
    watch = judged(judges=[RIGHT | {"examples": [example]}])
    model_server.reply = lambda _: json.dumps({"reason": "Ask sam@example.com", "verdict": "fail"})
    watch.ingest(distinct_turns(1, input="I am bob@example.com"))
    assert b"example.com" not in model_server.requests[0].body
    assert watch.turn("t0")["verdicts"][0]["reason"].startswith("Ask <EMAIL")


def test_anthropic_judges_and_its_cost_is_recorded(open_watch):
    with ScriptedAnthropic() as server:
        watch = open_watch(models=server.models, judges=[RIGHT])
        watch.ingest(distinct_turns(2) + distinct_turns(1, name="bad", output="WRONG"))
    assert (watch.verdicts("t0"), watch.verdicts("bad0")) == ({"right": "pass"}, {"right": "fail"})
    assert server.requests[0].headers["authorization"] == "Bearer secret"
    spent = watch.status()["budget"]
    assert [spent[key] for key in ("calls", "input_tokens", "output_tokens", "cost_usd")] == [3, 300, 30, 0.00045]


def test_a_process_with_older_settings_leaves_a_new_judges_calls_alone(judged):
    old = judged()
    old.run()
    new = judged(judges=[RIGHT | {"question": "Is it so?"}])
    new.post("turns", distinct_turns(2))
    pipeline.settle_all(new.monitor)
    for stage in pipeline.STAGES[: [stage.name for stage in pipeline.STAGES].index(queues.JUDGE)]:
        runner.step(new.monitor, stage, hurry=True)
    old.tick(5)
    assert len(old.items("turns", verdict="pending")) == 2
    new.run()
    assert counts(new) == {"n": 2}
