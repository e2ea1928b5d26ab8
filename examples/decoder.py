"""A GPT-style decoder whose tokens are the game's moves. It never sees the board.

It is pretrained whole, by imitation. With a `rank`, its weights are frozen and LoRA adapters are
trained in their place, which needs `pip install peft`. docs/networks.md has the commands.
"""

import outply
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)  # each [games, heads, plies, width / heads]
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        x = x + self.down(nn.functional.gelu(self.up(self.mlp_norm(x))))
        return x


class Decoder(nn.Module):
    def __init__(
        self, layers: int = 2, width: int = 64, heads: int = 4, context: int = 24, rank: int = 0
    ) -> None:
        super().__init__()
        self.token = nn.Embedding(outply.TOKENS, width)
        # Most tokens are rare, so they share what is learnt about their two squares.
        self.origin, self.target = nn.Embedding(64, width), nn.Embedding(64, width)
        self.position = nn.Parameter(torch.empty(context, width))
        for table in (self.token.weight, self.origin.weight, self.target.weight, self.position):
            nn.init.normal_(table, std=0.1)
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(layers)))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, outply.TOKENS)
        if rank:
            import peft

            adapted = ["qkv", "out", "up", "down", "head"]
            config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=adapted)
            peft.inject_adapter_in_model(config, self)

    def forward(self, batch: outply.Batch) -> torch.Tensor:
        context = len(self.position)
        # The last moves, with 0 for those before the game began: [games, context]
        tokens = nn.functional.pad(batch.history, (context, 0))[:, -context:]
        origin, target, _ = batch.squares(tokens).unbind(-1)
        x = self.token(tokens) + self.origin(origin) + self.target(target) + self.position
        next_token: torch.Tensor = self.head(self.norm(self.blocks(x)[:, -1]))  # [games, TOKENS]
        return next_token.gather(1, batch.tokens)
