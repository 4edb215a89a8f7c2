"""The mining core. Only `jit`, `exact`, `swarm` and `ranking` load numba, and only when a run starts."""
