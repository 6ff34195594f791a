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
from agv_comms.wire import pack, unpack
from agv_comms.witnesses import is_majority

RETRY = 0.15  # s, on top of the round trip
BACK_OFF = (0.3, 1.5)  # s, at random, so that rival proposers stop outbidding one another


class Ballot(NamedTuple):
    round: int = 0
    proposer: int = 0
    boot: int = 0  # a proposer forgets its rounds when it restarts, and must not use a ballot twice


class Proposal(NamedTuple):
    question: str
    witnesses: tuple[int, ...]
    ballot: Ballot
    value: bytes | None  # None asks for a promise (phase 1); a value asks that it be accepted (phase 2)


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
        is_closed: Callable[[str], bool],
        on_decision: Callable[[str, bytes], None],
    ) -> None:
        """Witnesses ignore a question that `is_closed`, which must then stay so, across restarts too."""
        self._mesh = mesh
        self._store = store
        self._rng = rng
        self._is_closed = is_closed
        self._on_decision = on_decision
        self._attempts: dict[str, _Attempt] = {}
        self._round = 0
        mesh.subscribe(Topic.PROPOSAL, Proposal, self._hear_proposal)
        mesh.subscribe(Topic.VOTE, Vote, self._hear_vote)

    def propose(self, question: str, witnesses: tuple[int, ...], wish: bytes) -> None:
        """Keep trying until a value is decided, which may be another peer's. Repeating the call changes nothing."""
        attempt = self._attempts.get(question)
        if not self._is_closed(question) and (attempt is None or attempt.proposal.witnesses != witnesses):
            self._attempts[question] = _Attempt(wish, Proposal(question, witnesses, self._next_ballot(), None))

    def close(self, question: str) -> None:
        """Forget a question whose outcome is now recorded elsewhere."""
        self._attempts.pop(question, None)
        self._store.delete(f"vote/{question}")

    def step(self, now: float) -> None:
        for attempt in list(self._attempts.values()):
            if now >= attempt.send_at:
                attempt.send_at = now + RETRY + self._mesh.census.round_trip(attempt.proposal.witnesses)
                self._mesh.flood(Topic.PROPOSAL, attempt.proposal, insist=True)
                if vote := self._vote(attempt.proposal):
                    self._hear_vote(now, self._mesh.identity.id, vote)

    def _vote(self, proposal: Proposal) -> Vote | None:
        if self._mesh.identity.id not in proposal.witnesses or self._is_closed(proposal.question):
            return None
        stored = self._store.get(f"vote/{proposal.question}")
        vote = (unpack(Vote, stored) if stored else Vote(proposal.question)).after(proposal)
        self._store.put(f"vote/{proposal.question}", pack(vote))
        return vote

    def _hear_proposal(self, now: float, origin: int, proposal: Proposal) -> None:
        before = self._store.get(f"vote/{proposal.question}")
        if vote := self._vote(proposal):
            self._mesh.reply(origin, Topic.VOTE, vote, is_repeat=pack(vote) == before)

    def _hear_vote(self, now: float, witness: int, vote: Vote) -> None:
        attempt = self._attempts.get(vote.question)
        if attempt is None or witness not in attempt.proposal.witnesses:
            return
        proposal = attempt.proposal
        if vote.promised > proposal.ballot:
            self._round = max(self._round, vote.promised.round)
            retry = proposal._replace(ballot=self._next_ballot(), value=None)
            self._attempts[vote.question] = _Attempt(attempt.wish, retry, now + self._rng.uniform(*BACK_OFF))
        elif proposal.ballot == (vote.promised if proposal.value is None else vote.accepted):
            attempt.votes[witness] = vote
            if is_majority(attempt.votes, proposal.witnesses):
                self._finish_phase(attempt)

    def _finish_phase(self, attempt: _Attempt) -> None:
        proposal = attempt.proposal
        if proposal.value is None:
            latest = max(attempt.votes.values(), key=lambda vote: vote.accepted)
            value = attempt.wish if latest.value is None else latest.value
            self._attempts[proposal.question] = _Attempt(attempt.wish, proposal._replace(value=value))
        else:
            del self._attempts[proposal.question]
            self._on_decision(proposal.question, proposal.value)

    def _next_ballot(self) -> Ballot:
        self._round += 1
        return Ballot(self._round, self._mesh.identity.id, self._mesh.identity.boot)
