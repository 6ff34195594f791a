"""A visitor to the mesh that hands the fleet a site, and follows the robots' progress with it."""

from collections.abc import Mapping
from random import Random

from agv_comms.blobs import Blobs
from agv_comms.mesh import Mesh
from agv_comms.store import Store, visitor
from agv_core.site import Site
from agv_swarm.editions.packing import pack_site
from agv_swarm.editions.progress import Progress, Step
from agv_swarm.fleet import Activity, Status
from agv_swarm.topics import Topic

LISTEN_FOR = 3.0  # s, to learn which version the fleet has


class Publisher:
    def __init__(self, site: Site, key: bytes, rng: Random, least_version: int) -> None:
        self.mesh = Mesh(visitor("publisher", rng), key)
        self._site = site
        self._version = least_version
        self._digest: int | None = None
        self._blobs = Blobs(self.mesh, Store({}), rng)
        self._robots: dict[str, Progress | None] = {}
        self._publish_at: float | None = None
        self.mesh.subscribe(Topic.STATUS, Status, self._hear_status)

    def step(self, now: float) -> list[bytes]:
        """Call ten times a second. The site has to have passed `check_size`."""
        if self._robots and self._publish_at is None:
            self._publish_at = now + LISTEN_FOR
        if self._digest is None and self._publish_at is not None and now >= self._publish_at:
            lanes, maps = pack_site(self._site, self._version)
            self._blobs.publish(lanes)
            self._blobs.publish(maps)
            self._digest = lanes.digest
        self._blobs.step(now)
        return self.mesh.flush(now)

    @property
    def is_done(self) -> bool:
        return bool(self._robots) and all(self._step_of(one) is Step.RUNNING for one in self._robots.values())

    def report(self) -> Mapping[str, str]:
        """In words, for each robot that has been heard."""
        return {name: self._describe(progress) for name, progress in sorted(self._robots.items())}

    def _step_of(self, progress: Progress | None) -> Step | None:
        return progress.step if progress and progress.digest == self._digest else None

    def _describe(self, progress: Progress | None) -> str:
        if progress is None or (step := self._step_of(progress)) is None:
            is_later = self._digest is not None and progress is not None and progress.version >= self._version
            return "has a site that was published later" if is_later else "has not received it yet"
        return {
            Step.WAITING: f"waits: {progress.reason}",
            Step.READY: "is ready",
            Step.SETTLED: "stands, ready to change over",
            Step.RUNNING: "runs it",
        }[step]

    def _hear_status(self, now: float, robot: int, status: Status) -> None:
        self._robots[status.name] = status.edition
        if status.activity is Activity.LEFT:
            del self._robots[status.name]
        if self._digest is None and status.edition:
            self._version = max(self._version, status.edition.version + 1)
