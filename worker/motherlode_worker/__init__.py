"""The Celery app. A task is one call of `run_job`."""
