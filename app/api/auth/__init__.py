"""Manages API keys and what each may do."""
