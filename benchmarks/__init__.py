"""Commands that measure the service, or fit what it ships with."""
