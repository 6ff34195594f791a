"""The navigation node: one robot's control loop. It has no part in the mesh, so the network cannot hold it up."""

import math
from pathlib import Path

import numpy as np
from geometry_msgs import msg as geometry
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from agv_core.errors import InputError
from agv_core.files.maps import write_map
from agv_core.geometry import Pose, Twist
from agv_core.grid import OccupancyGrid
from agv_core.ports import Course, Placement
from agv_fleet.ros import messages, site_map
from agv_fleet.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health
from agv_fleet.ros.maps import Maps
from agv_fleet.ros.parameters import NavigationParameters, declare
from agv_fleet.ros.ports import COURSE, DRIVE_STATUS, HANDLER_STATUS, PLACEMENT
from agv_fleet.ros.runtime import EVENTS, SENSOR, STATE, Timebase, run
from agv_fleet.ros.sensors import Sensors
from agv_fleet.ros.views import Views
from agv_nav import slam, warmup
from agv_nav.motion import STILL
from agv_nav.navigator import Halt, Navigator

WATCH_PERIOD = 0.05  # s
LONGEST_PAUSE = 0.14  # s without a scan, after which a step is taken without one
COURSE_TIMEOUT = 1.0  # s. A swarm that has stopped no longer defends the space that its last course runs through.
STOPPING_TIME = 1.0  # s for which a shared cmd_vel is held at zero before it is let go


class Navigation:
    def __init__(self, node: Node) -> None:
        self._node, self._time = node, Timebase(node)
        self._parameters = parameters = declare(node, NavigationParameters)
        rng = np.random.default_rng(parameters.entropy)
        self._maps = None if parameters.sensing == "ideal" else Maps(node, self._time, parameters, rng)
        localiser = self._maps.keeper if self._maps else None
        self._navigator = Navigator(parameters.read_vehicle(), localiser, parameters.read_rules(), rng)
        self._compile()
        self._emergency = False
        self._stepped_at = self._moved_at = self._course_at = -math.inf

        command_type = geometry.TwistStamped if parameters.stamped_cmd_vel else geometry.Twist
        self._cmd_vel = node.create_publisher(command_type, "cmd_vel", STATE)
        self._send_status = DRIVE_STATUS.sender(node)
        self._views = Views(node, self._navigator)
        self._sensors = Sensors(node, self._time, parameters, self._navigator, on_beat=self._on_beat)
        self._placed: int | None = None
        PLACEMENT.listen(node, self._on_placement)
        COURSE.listen(node, self._on_course)
        HANDLER_STATUS.listen(node, lambda status: self._navigator.on_load(status.loaded))
        site_map.listen(node, self._on_site_map)
        node.create_subscription(Bool, "emergency_stop", self._on_emergency_stop, SENSOR)
        node.create_subscription(geometry.PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, EVENTS)
        node.create_subscription(geometry.PoseStamped, "goal_pose", self._on_goal, EVENTS)
        node.create_service(Trigger, "save_map", self._save_map)
        node.create_service(Trigger, "resume", self._resume)
        self._time.every(WATCH_PERIOD, self._watch)
        Diagnostics(node, self._time, self._health)

    def close(self) -> None:
        self._send_command(STILL)
        self._cmd_vel.wait_for_all_acked(Duration(seconds=0.5))
        if self._maps:
            self._maps.close()

    def _compile(self) -> None:
        warmup.compile_kernels()
        if self._parameters.sensing == "slam":
            slam.compile_kernels()

    def _on_beat(self, stamp: float) -> None:
        # Simulated time may stand still between two readings, and a second step would then double the acceleration.
        if not self._time.simulated or stamp > self._stepped_at:
            self._step()

    def _step(self) -> None:
        self._stepped_at = now = self._time.now()
        self._navigator.emergency_stop(self._emergency or not self._sensors.complete)
        command = self._navigator.step(now)
        if command != STILL:
            self._moved_at = now
        if not self._parameters.share_cmd_vel or now - self._moved_at < STOPPING_TIME:
            self._send_command(command)
        self._sensors.localise()
        self._send_status(status := self._navigator.status())
        if self._maps:
            self._maps.step(status)
        self._views.publish(self._time.stamp(), self._sensors.odometry_frame)

    def _watch(self) -> None:
        now = self._time.now()
        if COURSE_TIMEOUT < now - self._course_at < math.inf:
            self._course_at = -math.inf
            self._navigator.follow(Course())
        if now - self._stepped_at > LONGEST_PAUSE:
            self._step()

    def _send_command(self, command: Twist) -> None:
        message = messages.twist_message(command)
        if self._parameters.stamped_cmd_vel:
            head = messages.header(self._time.stamp(), self._parameters.base_frame)
            message = geometry.TwistStamped(header=head, twist=message)
        self._cmd_vel.publish(message)

    def _on_course(self, course: Course) -> None:
        self._course_at = self._time.now()
        self._navigator.follow(course)

    def _on_site_map(self, grid: OccupancyGrid) -> None:
        if self._maps and not self._parameters.map:
            self._send_command(STILL)  # a large map's tables take longer to make than a control step
            self._maps.change_map(grid)

    def _on_emergency_stop(self, engaged: Bool) -> None:
        self._emergency = engaged.data

    def _on_initial_pose(self, message: geometry.PoseWithCovarianceStamped) -> None:
        try:
            self._restart_at(messages.read_map_pose(message.header, message.pose.pose))
        except InputError as error:
            self._node.get_logger().error(f"ignored initialpose: {error}")

    def _on_placement(self, placement: Placement) -> None:
        if placement.number != self._placed:
            self._placed = placement.number
            self._navigator.resume()
            self._restart_at(placement.pose)

    def _restart_at(self, pose: Pose) -> None:
        if not self._maps or (self._parameters.sensing == "slam" and self._navigator.halted is not Halt.LOST):
            raise InputError("only localisation on a map takes a pose, and SLAM that is lost")
        self._maps.keeper.restart(pose)
        self._navigator.relocalise(self._maps.keeper)

    def _on_goal(self, message: geometry.PoseStamped) -> None:
        try:
            if self._course_at > -math.inf:
                raise InputError("the swarm is driving this robot")
            self._navigator.go_to(messages.read_map_pose(message.header, message.pose))
        except InputError as error:
            self._node.get_logger().error(f"ignored goal_pose: {error}")

    def _resume(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        self._navigator.resume()
        return Trigger.Response(success=True)

    def _save_map(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        if not (localiser := self._navigator.localiser):
            return Trigger.Response(success=False, message="there is no map under ideal sensing")
        file = Path(self._parameters.map_out).expanduser().resolve()
        try:
            write_map(localiser.grid(), file)
        except OSError as error:
            return Trigger.Response(success=False, message=f"{error.filename}: {error.strerror}")
        return Trigger.Response(success=True, message=str(file))

    def _health(self) -> Health:
        status, halted = self._navigator.status(), self._navigator.halted
        values = {"pose": "{:.2f} {:.2f} {:.2f}".format(*status.pose), "speed": f"{status.speed:.2f}"}
        values["degradation"] = level = status.level.name.lower()
        if problems := "; ".join(f"{topic}: {cause}" for topic, cause in self._sensors.problems.items()):
            values["sensors"] = problems
        if not self._sensors.complete:
            return Health(ERROR, problems, values)
        if halted:
            return Health(WARN if halted is Halt.OBSTACLE else ERROR, f"halted: {halted}", values)
        if status.level:
            return Health(WARN, f"degraded: {level}", values)
        return Health(WARN if problems else OK, problems or "ready", values)


def main() -> None:
    run("navigation", Navigation)


if __name__ == "__main__":
    main()
