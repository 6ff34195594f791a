"""The shells, which give the cores their clocks, files and sockets."""
