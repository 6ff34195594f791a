"""A vehicle's drivers, played by the test on the simulator's floor, a tick at a time."""

import math
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import TwistStamped
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from agv_core.geometry import Pose
from agv_fleet.ros import messages
from agv_fleet.ros.runtime import STATIC_TF
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar

NAME = "agv_1"
MOUNT = Pose(0.25, 0.1, math.pi / 2)


class Drivers:
    """The scanner hangs upside down from a mast, two transforms away from the base, and faces left."""

    def __init__(self, graph, scenario, command_type=TwistStamped):
        self.floor = Floor(
            scenario.site.grid,
            scenario.vehicle,
            scenario.starting_poses(),
            np.random.default_rng(0),
            Lidar(mount=MOUNT),
        )
        self.scanning = True
        self.commands = graph.listen(f"/{NAME}/cmd_vel", command_type)
        self._graph = graph
        graph.wait(lambda: graph.node.count_publishers(f"/{NAME}/cmd_vel"))

    @property
    def pose(self):
        return self.floor.pose(NAME)

    @property
    def speed(self):
        return self.floor.twist(NAME).speed

    def publish_mounts(self):
        (mast,) = messages.transform_message(0, "base_link", "mast", Pose(MOUNT.x, 0.0, MOUNT.yaw)).transforms
        (laser,) = messages.transform_message(0, "mast", "laser", Pose(MOUNT.y)).transforms
        laser.transform.rotation.x, laser.transform.rotation.w = 1.0, 0.0
        self._graph.say(f"/{NAME}/tf_static", TFMessage(transforms=[mast, laser]), STATIC_TF)

    def tick(self):
        floor, say, answered = self.floor, self._graph.say, len(self.commands)
        floor.advance(0.1)
        say(f"/{NAME}/odom", messages.odometry_message(floor.odometry(NAME)))
        if self.scanning:
            scan = floor.scan(NAME)
            from_below = replace(scan, first_angle=-scan.first_angle, angle_step=-scan.angle_step)
            say(f"/{NAME}/scan", messages.scan_message(from_below, "laser"))
        say("/clock", Clock(clock=messages.time_message(floor.now)))
        if self._graph.spin(2.0 if self.scanning else 0.5, lambda: len(self.commands) > answered):
            floor.command(NAME, messages.read_twist(getattr(self.commands[-1], "twist", self.commands[-1])))

    def run(self, seconds, until=lambda: False, each_tick=lambda: None):
        for _ in range(round(10 * seconds)):
            each_tick()
            self.tick()
            if until():
                return True
        return False
