"""Every speed target, measured beside the peers in one run. benchmarks/README.md gives the method.

A section is a module with `measure(run)`, which returns its figures as JSON data, and `report(figures)`,
which prints its tables and yields its targets. Sections are imported only when they are wanted.
"""

SECTIONS = ("utility", "variants", "threads", "files", "memory", "startup", "wide", "avx2", "http")
