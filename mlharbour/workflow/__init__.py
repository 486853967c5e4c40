"""Finds, runs, resumes, queues, publishes and checks. The API and the CLI are its two faces."""
