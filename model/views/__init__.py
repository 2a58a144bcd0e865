"""Turns a face into the matrices that 2DCCA learns from, and judges its quality."""
