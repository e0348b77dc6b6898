"""Private. Listens to a ROS 2 graph through rclpy, which only `node` imports."""
