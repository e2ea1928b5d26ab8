"""Gymnasium's own checks, and an episode of first legal moves."""

import gymnasium
import outply.gym  # noqa: F401
from gymnasium.utils.env_checker import check_env

env = gymnasium.make("outply/Chess-v1", max_agent_moves=2, grader_depth=4)
check_env(env.unwrapped)
prompt, info = env.reset(seed=1)
assert prompt in env.observation_space and info["fen"] in prompt
_, reward, terminated, truncated, info = env.step(info["legal_moves"][0])
assert (reward, terminated, truncated) == (0, False, False)
_, reward, terminated, truncated, info = env.step(info["legal_moves"][0])
assert (terminated, truncated) == (False, True)
assert reward == info["score"]["outcome"] + info["score"]["move_quality"]
env.close()
print("passed")
