"""outply's rewards for other trainers, from the route `/score` of `outply env serve`."""

import functools
import json
from collections.abc import Iterable, Iterator, Sequence

from outply.client import Client, Json

_MAX_BYTES = 6_000_000
_MAX_REPLIES = 1024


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
    rewards: list[float] = []
    for items in _requests(fen, map(_text, completions)):
        graded = (client or _own_client()).post("score", items=items)["items"]
        rewards += [reward for item in graded for reward in item["rewards"]]
    return rewards


def _requests(fens: Iterable[str], replies: Iterable[str | None]) -> Iterator[list[Json]]:
    """Neighbours with one position become an item, and the items are split to fit the limits."""
    items: list[Json] = []
    size = count = 0
    for fen, reply in zip(fens, replies, strict=True):
        added = len(fen) + len(json.dumps(reply))
        if items and (size + added > _MAX_BYTES or count == _MAX_REPLIES):
            yield items
            items, size, count = [], 0, 0
        if not items or items[-1]["fen"] != fen:
            items.append({"fen": fen, "replies": []})
        items[-1]["replies"].append(reply)
        size, count = size + added, count + 1
    if items:
        yield items
