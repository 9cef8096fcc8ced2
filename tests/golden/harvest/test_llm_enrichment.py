import json


def test_a_model_merges_paraphrases_names_categories_and_drafts(open_watch, harvest, model_server):
    def reply(prompt):
        if "bad_output" in prompt:
            return json.dumps({"expected": "It ships on Friday.", "must_include": ["Friday"]})
        return json.dumps({"items": [{"number": n, "category": "parcel tracking", "same_as": n - 1} for n in (0, 1)]})

    model_server.reply = reply
    watch = open_watch(models=model_server.models, judges=[{"check": "answered"}], harvest={"model": "default"})
    watch.ingest([{"input": text, "output": ""} for text in ("Where is my parcel?", "Has my order been sent yet?")])
    (case,) = harvest(watch).cases
    assert (case.metadata["count"], case.expected, case.must_include) == (2, None, ())
    assert (case.category == "parcel tracking") == ("failure_mode" not in case.metadata)
    assert case.metadata["draft"] == {"expected": "It ships on Friday.", "must_include": ["Friday"]}
    assert harvest(watch).cases == ()


def test_without_a_usable_reply_the_cases_stay_as_they_are(open_watch, harvest, model_server):
    model_server.reply = lambda _: "no idea"
    watch = open_watch(models=model_server.models, judges=[{"check": "answered"}], harvest={"model": "default"})
    watch.ingest({"input": "Where is my parcel?", "output": ""})
    choice = harvest(watch)
    assert (["draft" in case.metadata for case in choice.cases], len(choice.notes)) == ([False], 1)
