"""The `facecca` command. `main` lists its commands, which are in `commands`."""
