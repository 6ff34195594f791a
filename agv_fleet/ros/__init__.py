"""The ROS 2 shell round the cores. Nothing else imports rclpy."""
