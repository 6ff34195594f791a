"""The smallest stories of the exhaustive check, and that it notices when the protocol is broken."""

import pytest

from agv_comms import agreement
from agv_swarm.orders.archive import Archive
from agv_swarm.orders.entry import Stage
from bench.exhaustive import Search, Story

RIVALS = Story(("bid", "bid", ""))
ALONE = Story(("bid, hand-back, bid, cancel", "reopen 1"), rounds=2, witnesses=(1, 2))


@pytest.mark.parametrize(
    ("story", "endings"),
    [(RIVALS, {(Stage.DELIVERED, 1)}), (ALONE, {(Stage.DELIVERED, 1), (Stage.CANCELLED, 0), (Stage.CANCELLED, 1)})],
)
def test_no_order_of_events_breaks_a_promise(story, endings):
    search = Search(story)
    assert search.run() == []
    assert endings <= search.endings


def test_it_notices_witnesses_who_forget_what_they_accepted(monkeypatch):
    after = agreement.Vote.after
    monkeypatch.setattr(agreement.Vote, "after", lambda vote, proposal: after(vote._replace(value=None), proposal))
    assert Search(RIVALS).run()[-1] == "the load was lifted twice"


def test_it_notices_a_compaction_that_keeps_nothing(monkeypatch):
    monkeypatch.setattr(Archive, "add", lambda archive, entries: None)
    assert Search(RIVALS).run()[-1] == "a peer lost the order, or revived it"
