"""Speaks HTTP to a running server, for the commands that need one."""
