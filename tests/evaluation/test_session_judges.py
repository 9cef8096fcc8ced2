import json

from tests.support.traffic import distinct_turns

ACHIEVED = [{"rubric": "task_achieved"}]


def test_a_session_is_read_whole_once_it_is_quiet_and_counts_once(judged, model_server, database_url):
    watch = judged(judges=ACHIEVED, database_url=database_url)
    watch.ingest(distinct_turns(3, session_id="s"))
    watch.tick(29 * 60)
    assert (model_server.requests, watch.status()["backlog"]) == ([], 0)

    watch.tick(2 * 60)
    (request,) = model_server.requests
    read = json.loads(request.json["messages"][-1]["content"])
    assert [message["content"] for message in read["history"]] == ["Question t0?", "Yes.", "Question t1?", "Yes."]
    assert [watch.verdicts(id_) for id_ in ("t1", "t2")] == [{}, {"task_achieved": "pass"}]

    watch.ingest(distinct_turns(1, name="more", end=watch.now, session_id="s", output="WRONG"))
    watch.tick(31 * 60)
    watch.run()
    row = watch.rate("task_achieved")
    assert (row["n"], row["pass_rate"], watch.verdicts("t2")) == (1, 0, {})


def test_a_late_turn_in_the_middle_has_the_session_judged_again(judged):
    watch = judged(judges=ACHIEVED)
    first, second, third = distinct_turns(3, end=watch.now - 10**10, session_id="s")
    watch.ingest([first, third])
    assert watch.verdicts("t2") == {"task_achieved": "pass"}
    watch.ingest([second | {"output": "WRONG"}])
    assert (watch.verdicts("t2"), watch.rate("task_achieved")["n"]) == ({"task_achieved": "fail"}, 1)


def test_a_turn_without_a_session_is_one_by_itself(judged):
    watch = judged(judges=ACHIEVED)
    watch.ingest(distinct_turns(2))
    assert watch.rate("task_achieved")["n"] == 2
