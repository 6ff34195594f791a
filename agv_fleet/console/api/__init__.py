"""The HTTP interface. `openapi.yaml` defines it, and each operation there is the function of the same name."""
