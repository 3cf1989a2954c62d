"""The `affordance` command: one module for each everyday subcommand."""
