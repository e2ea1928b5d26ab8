"""The chess environment for Gymnasium. Importing this registers it as `outply/Chess-v1`."""

import contextlib
import string
from typing import Any

import gymnasium
from gymnasium.spaces import Text

from outply.client import Client, Json

_MAX_TEXT = 4096


class ChessEnv(gymnasium.Env[str, str]):
    """Observations are prompts and actions are replies. The whole reward comes with the last step.

    `settings` are those of `outply env serve`, such as `max_agent_moves=10` or `rubric="classic"`.
    The action space is only what `sample` draws from: any reply of up to 1 MiB is read.
    """

    def __init__(self, url: str | None = None, **settings: object) -> None:
        self.observation_space = Text(_MAX_TEXT, charset=string.printable)
        self.action_space = Text(_MAX_TEXT, min_length=0, charset=string.printable)
        self._client = Client(url)
        self._settings = settings
        self._episode: str | None = None

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[str, Json]:
        """`options` may give a `task`. `info["system"]` is the system prompt."""
        super().reset(seed=seed)
        self._leave()
        task, drawn = (options or {}).get("task"), int(self.np_random.integers(2**32))
        info = self._client.post("reset", task=task, seed=drawn, settings=self._settings)
        self._episode = info.pop("episode")
        return info.pop("observation"), info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Reaching `max_agent_moves` truncates. That reward already values the final position."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        info = self._client.post("step", episode=self._episode, reply=action)
        del info["episode"]
        take = info.pop
        return take("observation"), take("reward"), take("terminated"), take("truncated"), info

    def close(self) -> None:
        self._leave()
        self._client.close()

    def _leave(self) -> None:
        episode, self._episode = self._episode, None
        if episode:
            with contextlib.suppress(ValueError):  # It may have expired.
                self._client.post("close", episode=episode)


gymnasium.register("outply/Chess-v1", entry_point="outply.gym:ChessEnv")
