"""GRPO on a small language model with outply's reward, by TRL. Each episode is one move.

    pip install ./python trl peft
    python examples/llm_grpo.py --out runs/llm

A short supervised warm-up teaches only the reply's format: its moves are random legal ones.
The model is measured on held-out tasks before and after GRPO. The defaults suit a laptop's CPU.
"""

import argparse
import json
import random
import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from datasets import Dataset
from outply.client import Client, Json
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    set_seed,
)
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

# A model this small cannot read a FEN, and a shorter prompt trains faster.
SETTINGS = {"max_agent_moves": 1, "show": ["legal-moves"]}
MAX_TOKENS = 14
GROUP = 8


def examples(client: Client, tasks: list[Json]) -> list[Json]:
    def example(task: Json) -> Json:
        first = client.post("reset", task=task, settings=SETTINGS)
        client.post("close", episode=first["episode"])
        roles = {"system": first["system"], "user": first["observation"]}
        prompt = [{"role": role, "content": content} for role, content in roles.items()]
        return {"prompt": prompt, "task": task}

    return [example(task) for task in tasks]


def grade(client: Client, tasks: list[Json], replies: list[str]) -> list[Json]:
    """Closing after one illegal reply gives the episode up, which scores as a loss."""

    def one(task: Json, reply: str) -> Json:
        episode = client.post("reset", task=task, settings=SETTINGS)["episode"]
        client.post("step", episode=episode, reply=reply)
        score: Json = client.post("close", episode=episode)["score"]
        return score

    with ThreadPoolExecutor(GROUP) as pool:
        return list(pool.map(one, tasks, replies))


def with_random_move(example: Json) -> Json:
    listed = example["prompt"][-1]["content"].split("Legal moves: ")[1].splitlines()[0].split()
    reply = {"role": "assistant", "content": f"<move>{random.choice(listed)}</move>"}
    return {"prompt": example["prompt"], "completion": [reply]}


@torch.no_grad()
def evaluate(
    client: Client, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, held_out: list[Json]
) -> dict[str, list[float]]:
    """One reply for each task, sampled at temperature 1 as in training."""
    model.eval()
    replies: list[str] = []
    for start in range(0, len(held_out), GROUP):
        prompts = [each["prompt"] for each in held_out[start : start + GROUP]]
        batch = tokenizer.apply_chat_template(
            prompts, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
        ).to(model.device)
        output = model.generate(**batch, max_new_tokens=MAX_TOKENS, do_sample=True, top_k=0)
        replies += tokenizer.batch_decode(
            output[:, batch["input_ids"].shape[1] :], skip_special_tokens=True
        )
    scores = grade(client, [each["task"] for each in held_out], replies)
    return {
        "reward": [score["reward"] for score in scores],
        "legal": [float(score["agent_moves"]) for score in scores],
    }


def interval(values: list[float]) -> dict[str, float]:
    mean, half = statistics.fmean(values), 1.96 * statistics.stdev(values) / len(values) ** 0.5
    return {"mean": mean, "low": mean - half, "high": mean + half}


def reward_function(client: Client) -> Callable[..., list[float]]:
    def chess(completions: list[list[Json]], task: list[Json], **_: object) -> list[float]:
        replies = [completion[0]["content"] for completion in completions]
        return [score["reward"] for score in grade(client, task, replies)]

    return chess


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True, help="for the model and results.json")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--warm-up-steps", type=int, default=8)
    parser.add_argument(
        "--steps", type=int, default=30, help=f"each is one group of {GROUP} replies"
    )
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    parser.add_argument(
        "--trained-layers", type=int, default=12, help="how many of the last get LoRA"
    )
    parser.add_argument("--held-out", type=int, default=96, help="tasks to measure on")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    set_seed(args.seed)
    client = Client()
    counts = [args.held_out, 4 * args.warm_up_steps, args.steps]
    # One set of distinct tasks is cut in three, so no position is both trained on and held out.
    tasks = iter(examples(client, client.post("tasks", count=sum(counts), seed=args.seed)["tasks"]))
    held_out, warm_up, training = ([next(tasks) for _ in range(count)] for count in counts)

    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.bfloat16)
    last = list(range(model.config.num_hidden_layers))[-args.trained_layers :]
    projections = ["q_proj", "k_proj", "v_proj", "o_proj"]
    adapter = LoraConfig(r=16, lora_alpha=32, target_modules=projections, layers_to_transform=last)
    model = get_peft_model(model, adapter)
    common: Json = {
        "output_dir": str(args.out),
        "seed": args.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": True,
        "gradient_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
    }
    SFTTrainer(
        model,
        SFTConfig(
            **common,
            max_steps=args.warm_up_steps,
            per_device_train_batch_size=4,
            learning_rate=2e-3,
        ),
        train_dataset=Dataset.from_list([with_random_move(each) for each in warm_up]),
        processing_class=tokenizer,
    ).train()
    before = evaluate(client, model, tokenizer, held_out)
    GRPOTrainer(
        model,
        reward_function(client),
        GRPOConfig(
            **common,
            max_steps=args.steps,
            per_device_train_batch_size=GROUP,
            num_generations=GROUP,
            max_completion_length=MAX_TOKENS,
            learning_rate=args.learning_rate,
            logging_steps=5,
        ),
        train_dataset=Dataset.from_list(training),
        processing_class=tokenizer,
    ).train()
    after = evaluate(client, model, tokenizer, held_out)

    model.merge_and_unload().save_pretrained(args.out)
    tokenizer.save_pretrained(args.out)
    results = {
        name: {
            "before": interval(before[name]),
            "after": interval(after[name]),
            "gain": interval(
                [new - old for old, new in zip(before[name], after[name], strict=True)]
            ),
        }
        for name in before
    }
    (args.out / "results.json").write_text(json.dumps(results, indent=2))
    print(json.dumps(results))
    client.close()


if __name__ == "__main__":
    main()
