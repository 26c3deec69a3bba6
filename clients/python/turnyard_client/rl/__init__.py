"""Any game as a PettingZoo `ParallelEnv`. docs/reinforcement-learning.md shows how to use it."""

try:
    from turnyard_client.rl.environment import TurnyardEnv
except ModuleNotFoundError as error:
    error.add_note("Reinforcement learning is an extra; install turnyard[rl].")
    raise

parallel_env = TurnyardEnv

__all__ = ["TurnyardEnv", "parallel_env"]
