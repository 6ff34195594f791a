"""The `agv` command. Each subcommand imports its work when it runs, so that `--help` is instant."""
