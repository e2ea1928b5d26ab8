"""Prints TRL's loss and gradient for the batch in argv[1], under each paper's settings.

A position is a prompt of one token, and a move is a completion of one. Only the language model is
replaced, by tables of logits. TRL itself turns rewards into advantages, and those into a loss.
"""

import contextlib
import json
import sys
import tempfile

import torch
from datasets import Dataset
from tokenizers import Tokenizer, models
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer, RLOOConfig, RLOOTrainer

BATCH = json.loads(sys.argv[1])
POSITIONS = len(BATCH["policy"])
GRPO = {"loss_type": "grpo", "beta": 0.04, "epsilon": 0.2, "use_bias_correction_kl": False}
DR_GRPO = {"loss_type": "dr_grpo", "scale_rewards": "none", "beta": 0.0, "epsilon": 0.2}
PAPERS = {
    "grpo": GRPO,
    "dr-grpo": DR_GRPO,
    "dapo": {"loss_type": "dapo", "beta": 0.0, "epsilon": 0.2, "epsilon_high": 0.28},
    "rloo": {"beta": 0.03},
    "corrected": GRPO | {"use_bias_correction_kl": True},
    "entropy": DR_GRPO | {"entropy_coef": 0.05},
}


class Tables:
    def _generate_single_turn(self, *_):
        moves = [[move] for move in BATCH["moves"]]
        return moves if isinstance(self, RLOOTrainer) else (moves, None, None)

    def _get_per_token_logps_and_entropies(self, model, tokens, *_, **__):
        if torch.is_grad_enabled():
            logits = self.policy
        else:
            logits = torch.tensor(BATCH["reference" if model is self.ref_model else "sampler"])
        drawing = torch.distributions.Categorical(logits=logits[tokens[:, 0]])
        return drawing.log_prob(tokens[:, 1])[:, None], drawing.entropy()[:, None], None


def reward(prompts, completion_ids, **_):
    pairs = zip(prompts, completion_ids, strict=True)
    return [BATCH["worth"][int(position)][move] for position, (move,) in pairs]


def loss_and_gradient(folder, name):
    trainer, config = (RLOOTrainer, RLOOConfig) if name == "rloo" else (GRPOTrainer, GRPOConfig)
    words = {str(number): number for number in range(POSITIONS)} | {"end": POSITIONS}
    rows = [{"prompt": str(position)} for position in range(POSITIONS) for _ in range(8)]
    trainer = type("OnTables", (Tables, trainer), {})(
        folder,
        reward_funcs=reward,
        train_dataset=Dataset.from_list(rows),
        processing_class=PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer(models.WordLevel(words, "end")), eos_token="end"
        ),
        args=config(
            folder,
            num_generations=8,
            per_device_train_batch_size=len(rows),
            max_completion_length=1,
            # With a second pass in view, TRL keeps the sampler's probabilities for the ratio.
            num_iterations=2,
            use_cpu=True,
            bf16=False,
            report_to="none",
            **PAPERS[name],
        ),
    )
    trainer.policy = torch.tensor(BATCH["policy"], requires_grad=True)
    trainer.current_gradient_accumulation_steps = 1
    trainer.model.train()
    loss = trainer.compute_loss(trainer.model, trainer._generate_and_score_completions(rows))
    loss.backward()
    return loss.item(), trainer.policy.grad.tolist()


with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
    unused = GPT2Config(vocab_size=POSITIONS + 1, n_embd=2, n_layer=1, n_head=1)
    GPT2LMHeadModel(unused).save_pretrained(folder)
    results = {name: loss_and_gradient(folder, name) for name in PAPERS}
print(json.dumps(results))
