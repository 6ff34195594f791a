"""Gazebo worlds, made from a site and a vehicle. They name no file but their own, so nothing is downloaded."""
