from agv_comms import agreement
from bench.soak_fleet import Fleet

SAMPLE = range(40)


def test_no_accepted_order_is_lost_lifted_twice_or_left_unfinished():
    assert {seed: fault for seed in SAMPLE if (fault := Fleet(seed).run())} == {}


def test_the_sample_notices_agreement_without_a_majority(monkeypatch):
    monkeypatch.setattr(agreement, "is_majority", lambda peers, witnesses: True)
    assert any("lifted twice" in (Fleet(seed).run() or "") for seed in SAMPLE)
