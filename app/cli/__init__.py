"""The `facecca` command, one module for each family of commands."""
