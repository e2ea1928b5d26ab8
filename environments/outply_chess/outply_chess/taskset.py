"""The tasks, and the loop that passes messages between the model and the server."""

import asyncio
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarnessConfig
from verifiers.v1.runtimes import SubprocessConfig

from outply_chess.server import connect, post

REWARDS = ("outcome", "move_quality", "illegal_move_penalty")
METRICS = ("start_win_probability", "agent_moves", "illegal_moves")


class ChessConfig(vf.TasksetConfig):
    count: int = 50
    """How many tasks."""
    seed: int = 0
    """Chooses them, as in `outply env tasks`."""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    """The rules, such as `max_agent_moves` or `rubric`."""
    url: str | None = None
    """A running `outply env serve`. By default one is started."""


class ChessData(vf.TaskData):
    task: dict[str, Any]


class ChessTask(vf.Task[ChessData, vf.State, vf.TaskConfig]):
    pass


class ChessTaskset(vf.Taskset[ChessTask, ChessConfig]):
    def load(self) -> Iterator[ChessTask]:
        config, server = self.config, connect(self.config.url)
        for task in post(server, "tasks", count=config.count, seed=config.seed)["tasks"]:
            first = post(server, "reset", task=task, settings=config.settings)
            post(server, "close", episode=first["episode"])
            data = ChessData(  # type: ignore[call-arg]  # mypy misses a pydantic default
                name=task["id"],
                prompt=first["observation"],
                system_prompt=first["system"],
                task=task,
            )
            yield ChessTask(data, config.task)


class ChessEnvConfig(vf.EnvConfig):
    # The default harness would give the model a shell, and with it a chess engine.
    player: vf.AgentConfig = vf.AgentConfig(
        harness=NullHarnessConfig(id="null"), runtime=SubprocessConfig()
    )


class ChessEnv(vf.Env[ChessEnvConfig]):
    async def run(self, task: vf.Task[Any, Any, Any], agents: vf.Agents) -> None:
        config = self.taskset.config
        server = connect(config.url)

        async def call(route: str, **fields: object) -> dict[str, Any]:
            return await asyncio.to_thread(post, server, route, **fields)

        episode = (await call("reset", task=task.data.task, settings=config.settings))["episode"]
        try:
            async with agents.player.interaction(task) as interaction:
                segment = await interaction.turn()
                while not segment.terminated:
                    cut_off = interaction.trace.is_truncated
                    state = await call(
                        "step", episode=episode, reply=segment.last_reply, cut_off=cut_off
                    )
                    if state["score"]:
                        break
                    segment = await interaction.turn(state["observation"])
        finally:
            score = (await call("close", episode=episode))["score"]
        trace = interaction.trace
        # A failed request is not the player's move, and earns no reward.
        if trace.ok:
            for name in REWARDS:
                trace.record_reward(name, score[name])
            trace.record_metrics({name: score[name] for name in METRICS})
            trace.info["end"] = score["end"]
