"""Durable background work. Other apps use `studies.jobs.queue` and nothing else from here."""
