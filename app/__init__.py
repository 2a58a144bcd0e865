"""Joins the model to the store, and serves them over HTTP and on the command line."""
