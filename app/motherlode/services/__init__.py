"""What the service does, apart from HTTP and from any particular queue.

The API process uses `datasets`, `jobs`, `results`, `keys` and `reaper`. A mining process is a `slot`,
and each message that reaches it is one call of `runner.run_job`.
"""
