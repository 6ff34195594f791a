"""What navigation shows of itself: TF, pose, map, particles and path."""

from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from agv_core.geometry import Pose
from agv_fleet.ros import messages
from agv_fleet.ros.runtime import EVENTS, LATCHED, STATE
from agv_nav.navigator import Navigator

TF_LEAD = 0.2  # s by which map -> odom is post-dated, as AMCL does, so that it covers readings until the next
SLOW_PERIOD = 0.5  # s between the views that are only for people
MAP_PERIOD = 3.0  # s
MOST_PARTICLES = 100


class Views:
    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator = navigator
        self._tf = node.create_publisher(TFMessage, "/tf", EVENTS)
        self._pose = node.create_publisher(PoseWithCovarianceStamped, "pose", STATE)
        self._particles = node.create_publisher(PoseArray, "particles", STATE)
        self._path = node.create_publisher(Path, "path", STATE)
        self._map = node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._slow_at = self._map_at = -MAP_PERIOD
        self._shown: object = None
        self._publish_map(0.0)

    def publish(self, stamp: float, odometry_frame: str) -> None:
        """Call just after a step, when the next is furthest off. What nobody listens to is not made."""
        if odometry_frame != messages.MAP:
            correction = self._navigator.correction()
            self._tf.publish(messages.transform_message(stamp + TF_LEAD, messages.MAP, odometry_frame, correction))
        if self._pose.get_subscription_count():
            estimate = self._navigator.estimate()
            self._pose.publish(messages.estimate_message(stamp, estimate.pose, estimate.covariance))
        if abs(stamp - self._slow_at) >= SLOW_PERIOD:
            self._slow_at = stamp
            self._publish_slow(stamp)

    def _publish_slow(self, stamp: float) -> None:
        if self._path.get_subscription_count():
            points = self._navigator.way.path.tolist() if self._navigator.way else []
            self._path.publish(messages.path_message(stamp, [Pose(*point) for point in points]))
        if not (localiser := self._navigator.localiser):
            return
        if self._particles.get_subscription_count():
            rows = localiser.particles()
            shown = rows[:: len(rows) // MOST_PARTICLES + 1].tolist()
            self._particles.publish(messages.poses_message(stamp, [Pose(*row) for row in shown]))
        if self._map.get_subscription_count() and abs(stamp - self._map_at) >= MAP_PERIOD:
            self._map_at = stamp
            self._publish_map(stamp)

    def _publish_map(self, stamp: float) -> None:
        if self._navigator.localiser and (grid := self._navigator.localiser.grid()) is not self._shown:
            self._shown = grid
            self._map.publish(messages.grid_message(stamp, grid))
