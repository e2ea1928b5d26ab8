"""Checks the pulls `base`, `whole`, `merged` and `adapter` of the decoder that argv names."""

import sys

import chess
import outply
import peft
import torch
from safetensors.torch import load_file

base, whole, merged = map(load_file, ["base", "whole", "merged"])
assert all(torch.equal(whole[name], each) for name, each in base.items()), "the base is frozen"
assert merged.keys() == base.keys()
# LoRA's definition, where alpha is twice the rank.
update = 2 * whole["head.lora_B.default.weight"] @ whole["head.lora_A.default.weight"]
assert update.abs().max() > 1e-4
assert torch.allclose(merged["head.weight"], base["head.weight"] + update, atol=1e-6)

board = chess.Board()
board.push_uci("e2e4")
batch = outply.Batch.of([board], legal_mask=False)
logits = {name: outply.load(name, sys.argv[1])(batch) for name in ["base", "whole", "merged"]}
logits["adapter"] = peft.PeftModel.from_pretrained(outply.load("base", sys.argv[1]), "adapter")(
    batch
)
alike = {name: torch.allclose(each, logits["whole"], atol=1e-4) for name, each in logits.items()}
assert alike == {"base": False, "whole": True, "merged": True, "adapter": True}, alike
