"""The native routes, one family a module. Their docstrings are the text of /docs."""
