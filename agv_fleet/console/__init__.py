"""The console: what one peer knows of the fleet, and a way to steer it, over HTTP and in a browser."""
