"""outply's rewards for other trainers, from one request to `outply env serve` for each batch."""

import functools
from collections.abc import Sequence

from outply.client import Client, Json


@functools.cache
def _own_client() -> Client:
    return Client()


def _text(completion: str | Sequence[Json]) -> str | None:
    return completion if isinstance(completion, str) else completion[-1].get("content")


def chess_reward(
    completions: Sequence[str | Sequence[Json]],
    fen: Sequence[str],
    *,
    client: Client | None = None,
    **_: object,
) -> list[float]:
    """A reward function for TRL's `GRPOTrainer`, whose dataset must have a column `fen`.

    A legal move earns the mover's expected score after it, from 0 to 1, and any other reply -1.
    Without a `client`, the first call starts a server that ends with Python.
    """
    replies: dict[str, list[str | None]] = {}
    for position, completion in zip(fen, completions, strict=True):
        replies.setdefault(position, []).append(_text(completion))
    items = [{"fen": position, "replies": texts} for position, texts in replies.items()]
    graded = (client or _own_client()).post("score", items=items)["items"]
    rewards = {
        position: iter(each["rewards"]) for position, each in zip(replies, graded, strict=True)
    }
    return [next(rewards[position]) for position in fen]
