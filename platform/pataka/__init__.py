"""Settings, addresses, the Celery app and the `pataka` command."""
