"""Following the fleet to a published site."""

from concurrent.futures import Future, ThreadPoolExecutor

from agv_swarm.editions.changeover import Changeover, Prepared
from agv_swarm.editions.progress import Step
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap


class SiteFollower:
    """A console changes over as a robot that stands still would, once the first robot has."""

    def __init__(self, peer: BasePeer, roadmap: Roadmap) -> None:
        self._peer = peer
        self._changeover = Changeover(roadmap, peer.blobs, peer.store)
        self._compiler = ThreadPoolExecutor(1)
        self._compiling: Future[Prepared] | None = None

    def step(self, now: float) -> Roadmap | None:
        """The roadmap to switch to, if any."""
        changeover = self._changeover
        if self._compiling and self._compiling.done():
            changeover.finish(self._compiling.result())
            self._compiling = None
        if not self._compiling and (job := changeover.take_job()):
            self._compiling = self._compiler.submit(job)
        if not changeover.is_pending:
            return None
        running = [it for status, _ in self._peer.fleet.values() if (it := status.edition) and it.step is Step.RUNNING]
        return changeover.step(now, running, (), stop=0, is_held=True) if running or changeover.is_restoring else None
