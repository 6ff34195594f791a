"""The processes of a vehicle or a simulation. The launch files and the command line both run these."""
