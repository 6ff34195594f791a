"""A fixed node whose radio sleeps. It keeps no orders and sends no beacons, so it is never a witness or a relay."""

from collections.abc import Mapping
from random import Random

from agv_comms.mesh import Mesh
from agv_comms.store import VISITORS, Store, Writes, boot
from agv_comms.survey import Post, Survey

SAMPLE_TICKS = 15  # from one tick of listening to the next


class Leaf:
    def __init__(self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, post: Post) -> None:
        self.store = Store(disk)
        identity = boot(name, self.store, rng)
        self.identity = identity._replace(id=VISITORS + identity.id % (2**64 - VISITORS))
        self.mesh = Mesh(self.identity, key, self.store, is_leaf=True)
        self.survey = Survey(self.mesh)
        self.survey.post = self._post = post
        self.is_awake = False  # its radio, until the next step
        self._ticks = rng.randrange(SAMPLE_TICKS)

    def receive(self, now: float, frame: bytes) -> None:
        """A radio that sleeps hears nothing."""
        if self.is_awake:
            self.mesh.receive(now, frame)

    @property
    def _is_sampling(self) -> bool:
        return self._ticks % SAMPLE_TICKS == 0

    def _flush(self, now: float, state: str, listen: bool = False) -> tuple[list[bytes], Writes]:
        self.survey.post = self._post._replace(state=state)
        self.survey.step(now)
        frames = self.mesh.flush(now)
        self.is_awake = listen or self._is_sampling or bool(frames)
        self._ticks += 1
        return frames, self.store.take_writes()
