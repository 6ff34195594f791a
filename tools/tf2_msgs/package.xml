<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The one TF message, for the ROS wheels, which lack it. A ROS installation has its own.</description>
  <maintainer email="maintainers@agv-fleet.example">The agv_fleet maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
