"""Agreement on one value among a question's witnesses: single-decree Paxos (Lamport, "Paxos Made Simple", 2001).

Any peer may propose. A witness's vote is in the store before the frame that reports it is sent.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from agv_comms.mesh import Mesh, Topic
from agv_comms.store import Store
from agv_comms.wire import WireError, pack, unpack
from agv_comms.witnesses import answer, ask, is_majority

RETRY = 0.15  # s, on top of the round trip, and that much more each time
PATIENCE = 2.0  # s at most
MAX_ROUND = 2**62
MAX_VALUE_BYTES = 600
BACK_OFF = (0.3, 1.5)  # s, at random, so that rival proposers stop outbidding one another


class Ballot(NamedTuple):
    round: int = 0
    proposer: int = 0
    boot: int = 0  # a proposer forgets its rounds when it restarts, and must not use a ballot twice


class Proposal(NamedTuple):
    question: str
    ballot: Ballot
    value: bytes | None = None  # None asks for a promise (phase 1); a value asks that it be accepted (phase 2)
    tries: int = 0  # that went before this one


class Vote(NamedTuple):
    """All that a witness knows of a question, which is also its answer in either phase."""

    question: str
    promised: Ballot = Ballot()
    accepted: Ballot = Ballot()
    value: bytes | None = None

    def after(self, proposal: Proposal) -> "Vote":
        if proposal.ballot < self.promised:
            return self
        if proposal.value is None:
            return self._replace(promised=proposal.ballot)
        return Vote(self.question, proposal.ballot, proposal.ballot, proposal.value)


@dataclass
class _Attempt:
    wish: bytes
    proposal: Proposal
    send_at: float = -math.inf
    votes: dict[int, Vote] = field(default_factory=dict)


class Agreement:
    def __init__(
        self,
        mesh: Mesh,
        store: Store,
        rng: Random,
        witnesses_of: Callable[[str], tuple[int, ...]],
        on_decision: Callable[[str, bytes], None],
    ) -> None:
        """`witnesses_of` a question are none unless it is known here and open. After `close` it must never be again."""
        self._mesh = mesh
        self._store = store
        self._rng = rng
        self._witnesses_of = witnesses_of
        self._on_decision = on_decision
        self._attempts: dict[str, _Attempt] = {}
        self._round = 0
        mesh.subscribe(Topic.PROPOSAL, Proposal, self._hear_proposal)
        mesh.subscribe(Topic.VOTE, Vote, self._hear_vote)

    def propose(self, question: str, wish: bytes) -> None:
        """Keep trying until a value is decided, which may be another peer's. Repeating the call changes nothing."""
        if question not in self._attempts and self._witnesses_of(question):
            self._attempts[question] = _Attempt(wish, Proposal(question, self._next_ballot()))

    def close(self, question: str) -> None:
        """Forget a question whose outcome is now recorded elsewhere."""
        self._attempts.pop(question, None)
        self._store.delete(f"vote/{question}")

    def step(self, now: float) -> None:
        for attempt in [attempt for attempt in self._attempts.values() if now >= attempt.send_at]:
            proposal, witnesses = attempt.proposal, self._witnesses_of(attempt.proposal.question)
            attempt.proposal = proposal._replace(tries=proposal.tries + 1)
            attempt.send_at = (
                now + min(RETRY * (1 + proposal.tries), PATIENCE) + self._mesh.census.round_trip(witnesses)
            )
            ask(self._mesh, witnesses, attempt.votes, Topic.PROPOSAL, proposal, proposal.tries)
            if vote := self._vote(proposal):
                self._hear_vote(now, self._mesh.identity.id, vote)

    def _vote(self, proposal: Proposal) -> Vote | None:
        if self._mesh.identity.id not in self._witnesses_of(proposal.question):
            return None
        stored = self._store.get(f"vote/{proposal.question}")
        vote = (unpack(Vote, stored) if stored else Vote(proposal.question)).after(proposal)
        self._store.put(f"vote/{proposal.question}", pack(vote))
        is_known = vote.promised == vote.accepted  # only that ballot's proposer counts such a vote, and chose the value
        return vote._replace(value=None) if is_known else vote

    def _hear_proposal(self, now: float, origin: int, proposal: Proposal) -> None:
        if not 0 < proposal.ballot.round < MAX_ROUND or len(proposal.value or b"") > MAX_VALUE_BYTES:
            raise WireError("a proposal is out of range")
        if vote := self._vote(proposal):
            answer(self._mesh, origin, Topic.VOTE, vote, proposal.tries)

    def _hear_vote(self, now: float, witness: int, vote: Vote) -> None:
        attempt = self._attempts.get(vote.question)
        if attempt is None or witness not in (witnesses := self._witnesses_of(vote.question)):
            return
        if vote.promised.round >= MAX_ROUND or len(vote.value or b"") > MAX_VALUE_BYTES:
            raise WireError("a vote is out of range")
        proposal = attempt.proposal
        if vote.promised > proposal.ballot:
            self._round = max(self._round, vote.promised.round)
            retry = Proposal(vote.question, self._next_ballot())
            self._attempts[vote.question] = _Attempt(attempt.wish, retry, now + self._rng.uniform(*BACK_OFF))
        elif proposal.ballot == (vote.promised if proposal.value is None else vote.accepted):
            attempt.votes[witness] = vote
            if is_majority(attempt.votes, witnesses):
                self._finish_phase(attempt)

    def _finish_phase(self, attempt: _Attempt) -> None:
        question, ballot, value, _ = attempt.proposal
        if value is None:
            latest = max(attempt.votes.values(), key=lambda vote: vote.accepted)
            value = attempt.wish if latest.value is None else latest.value
            self._attempts[question] = _Attempt(attempt.wish, Proposal(question, ballot, value))
        else:
            del self._attempts[question]
            self._on_decision(question, value)

    def _next_ballot(self) -> Ballot:
        self._round += 1
        return Ballot(self._round, self._mesh.identity.id, self._mesh.identity.boot)
