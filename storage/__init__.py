"""Stores galleries as npz records, in files or PostgreSQL. It knows no HTTP or mathematics."""
