"""outply's rewards for other trainers, from the route `/score` of `outply env serve`."""

import functools
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence

from outply.client import Client, Json

_MAX_BYTES = 6_000_000
_MAX_ITEMS = 10_000
_MAX_REPLIES = 1024
_TEXT_PARTS = (None, "text", "output_text")


@functools.cache
def _own_client() -> Client:
    return Client()


def _text(completion: str | Sequence[Json]) -> str:
    """What the model itself said last. Tools' messages and calls to them are not its answer."""
    if isinstance(completion, str):
        return completion
    own = [message for message in completion if message.get("role", "assistant") == "assistant"]
    content = (own[-1].get("content") if own else None) or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content if part.get("type") in _TEXT_PARTS)


def chess_reward(
    completions: Sequence[str | Sequence[Json]],
    fen: Sequence[str | None],
    *,
    history: Sequence[str | Sequence[str] | None] | None = None,
    history_fen: Sequence[str | None] | None = None,
    reward_name: str = "expected-score",
    client: Client | None = None,
    **_: object,
) -> list[float | None]:
    """A reward function for TRL's `GRPOTrainer`, whose dataset must have a column `fen`.

    A legal move earns the mover's expected score after it, from 0 to 1, and any other reply -1.
    With `reward_name="training"` it earns what it would in `outply train`, where neighbours with
    one position are a group. The optional columns `history` and `history_fen` show repetitions.
    A row without a `fen` belongs to another task, and gets `None`, which TRL passes over.
    Without a `client`, the first call starts a server that ends with Python.
    """
    unset = [None] * len(fen)
    positions = (
        {"fen": position, "history": moves, "history_fen": start}
        for position, moves, start in zip(fen, history or unset, history_fen or unset, strict=True)
    )
    rows = zip(positions, completions, strict=True)
    rewards: list[float] = []
    for items in _requests((position, _text(said)) for position, said in rows if position["fen"]):
        graded = (client or _own_client()).post("score", items=items, reward=reward_name)["items"]
        rewards += [reward for item in graded for reward in item["rewards"]]
    in_order = iter(rewards)
    return [next(in_order) if position else None for position in fen]


def _requests(rows: Iterable[tuple[Json, str]]) -> Iterator[list[Json]]:
    """Neighbours with one position become an item, which is only split if it exceeds a limit."""
    items: list[Json] = []
    size = 0
    for position, group in itertools.groupby(rows, key=lambda row: row[0]):
        for item in _items(position, [reply for _, reply in group]):
            added = len(json.dumps(item))
            if items and (size + added > _MAX_BYTES or len(items) == _MAX_ITEMS):
                yield items
                items, size = [], 0
            items.append(item)
            size += added
    if items:
        yield items


def _items(position: Json, replies: list[str]) -> list[Json]:
    fits = len(replies) <= _MAX_REPLIES and len(json.dumps(replies)) <= _MAX_BYTES
    if fits or len(replies) == 1:
        return [position | {"replies": replies}]
    half = len(replies) // 2
    return _items(position, replies[:half]) + _items(position, replies[half:])
