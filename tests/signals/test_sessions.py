from itertools import permutations

from monitor.clock import SECOND, iso
from tests.support.watch import NOW

CHAT = [
    ("Where is my parcel W123?", "We sell lamps."),
    ("Where is the parcel W123?", "We sell rugs."),
    ("Позовите оператора", "Соединяю."),
]


def test_signals_sit_on_the_turn_that_caused_them_in_any_order_of_arrival(watch_on_each):
    for session, order in enumerate(permutations(range(3))):
        for i in order:
            place = {"id": f"{session}-{i}", "session_id": f"s{session}", "time": iso(NOW + i * SECOND)}
            watch_on_each.ingest(place | {"input": CHAT[i][0], "output": CHAT[i][1]})
        found = [watch_on_each.turn(f"{session}-{i}")["signals"] for i in range(3)]
        assert found == [["rephrase"], ["escalation"], []]
