"""The `facecca` command. `commands` has a file for each command, and `client` speaks HTTP."""
