"""The navigation node's map: on its disk, and shared with the fleet through the swarm node."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rclpy.node import Node

from agv_comms.store import Store, Writes
from agv_comms.wire import pack, unpack
from agv_core.blob import Blob
from agv_core.grid import OccupancyGrid
from agv_core.ports import DriveStatus
from agv_fleet.database import Database
from agv_fleet.ros.blobs import FROM_NAVIGATION, FROM_SWARM, BlobLink
from agv_fleet.ros.parameters import NavigationParameters
from agv_fleet.ros.ports import OTHER_ROBOTS, OtherRobot
from agv_fleet.ros.runtime import Timebase
from agv_nav import bookmark
from agv_nav.keepers import map_keeper


class Disk:
    """A database on a thread of its own, because a commit can take longer than a control step."""

    def __init__(self, node: Node, file: Path) -> None:
        self._node, self._thread = node, ThreadPoolExecutor(max_workers=1)
        self._database = self._thread.submit(Database, file).result()

    def read(self) -> dict[str, bytes]:
        return self._thread.submit(self._database.read).result()

    def commit(self, writes: Writes) -> None:
        self._thread.submit(self._database.commit, writes).add_done_callback(self._report)

    def close(self) -> None:
        self._thread.submit(self._database.close).result()

    def _report(self, commit: Future[None]) -> None:
        if error := commit.exception():
            self._node.get_logger().error(f"cannot save the pose and the map: {error}", throttle_duration_sec=10)


class Maps:
    def __init__(self, node: Node, time: Timebase, parameters: NavigationParameters, rng: np.random.Generator) -> None:
        grid = parameters.read_map() if parameters.sensing == "lidar" else None
        vehicle, told, file = parameters.read_vehicle(), parameters.starting_pose(), parameters.map_store_file
        self._time = time
        self._disk = Disk(node, file) if file else None
        self._store = Store(self._disk.read() if self._disk else {})
        self._bookmark = bookmark.Bookmark(vehicle, self._store.get(bookmark.KEY))
        known = self._known()
        self.keeper = map_keeper(grid, vehicle, told or self._bookmark.pose, rng, known, doubtful=told is None)
        self._link = BlobLink(node, FROM_NAVIGATION, FROM_SWARM, known, self._hear)
        OTHER_ROBOTS.listen(node, self._on_other_robots)

    def step(self, status: DriveStatus) -> None:
        for blob in self.keeper.take_blobs():
            self._link.send(blob)
            self._keep(blob)
        self._link.step()
        writes = self._store.take_writes() | self._bookmark.note(status)
        if writes and self._disk:
            self._disk.commit(writes)

    def change_map(self, grid: OccupancyGrid) -> None:
        self.keeper.change_map(grid, self._known())

    def close(self) -> None:
        if self._disk:
            self._disk.close()

    def _known(self) -> list[Blob]:
        return [unpack(Blob, stored) for stored in self._store.values("blob/")]

    def _hear(self, blob: Blob) -> None:
        self.keeper.hear(blob)
        self._keep(blob)

    def _keep(self, blob: Blob) -> None:
        self._store.put(f"blob/{blob.name}", pack(blob))

    def _on_other_robots(self, robots: tuple[OtherRobot, ...]) -> None:
        self.keeper.company.note(self._time.now(), {name: (x, y) for name, x, y in robots})
