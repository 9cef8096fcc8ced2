import json


def test_identifiers_are_replaced_wherever_they_sit(watch):
    values = ["ann@example.com", "+380 67 123 4567", "4111 1111 1111 1111", "GB82 WEST 1234 5698 7654 32"]
    text = " and ".join(values)
    call = {"name": "save", "arguments": {values[0]: json.dumps([text])}}
    watch.ingest({"input": f"{text}; order 1234567890 in 14 days", "user_id": values[0], "tool_calls": [call]})
    (turn,) = watch.items("turns")
    assert not [value for value in values if value in json.dumps(turn)]
    assert turn["input"].endswith("order 1234567890 in 14 days")
