"""Builds any PyTorch model, and learns what it is by running it before training starts."""
