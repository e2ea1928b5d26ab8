"""An OpenAI-compatible endpoint on loopback. The model's name chooses how it behaves.

It prints its URL, and adds a line to requests.jsonl for each request.
"""

import itertools
import json
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOCK = threading.Lock()
FAULTS = ["429", "429-ms", "500", "hang", "drop", "html", "error-in-200"]
ABORTS = ["abort", "insufficient_system_resource"]
GIVEN = itertools.count()
UPSTREAM = {"cost_details": {"upstream_inference_cost": 1}}
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 10,
    "total_tokens": 1010,
    "prompt_tokens_details": {"cached_tokens": 400},
}


def play(messages: list[dict]) -> str:
    """A legal move that depends only on the conversation, or now and then an illegal one."""
    prompts = [each["content"] for each in messages if each["role"] == "user"]
    listed = [text for text in prompts if "Legal moves: " in text][-1]
    moves = listed.split("Legal moves: ")[1].splitlines()[0].split()
    chance = zlib.crc32(prompts[-1].encode() + bytes([len(prompts)]))
    return "<move>a1h7</move>" if chance % 5 == 0 else f"I play **{moves[chance % len(moves)]}**."


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def send(self, status: int, body: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body.encode())), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = request["model"]
        with LOCK, open("requests.jsonl", "a") as log:
            fault = FAULTS.pop(0) if model == "faulty" and FAULTS else None
            headers = {name.lower(): value for name, value in self.headers.items()}
            print(
                json.dumps({"time": time.time(), "fault": fault, "headers": headers, **request}),
                file=log,
            )
        if fault == "429":
            self.send(429, '{"code": "insufficient_quota"}', Retry_After="2")
        elif fault == "429-ms":
            self.send(429, "{}", Retry_After_Ms="1500")
        elif fault == "500" or model == "down":
            self.send(500, "{}")
        elif fault in ("hang", "drop"):
            time.sleep(3 * (fault == "hang"))
        elif fault:
            self.send(200, "<html>" if fault == "html" else '{"error": {"message": "upstream"}}')
        elif model == "no-system" and request["messages"][0]["role"] == "system":
            self.send(400, '{"message": "System role not supported"}')
        elif model == "too-long":
            self.send(400, '{"message": "The context is too long"}')
        elif model == "broke":
            self.send(429, '{"code": "insufficient_quota"}')
        elif model == "locked":
            self.send(401, f"wrong key: {headers['authorization']}")
        elif model == "reasoner" and "max_tokens" in request:
            self.send(
                400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            )
        else:
            self.reply(request)

    def reply(self, request: dict) -> None:
        model = request["model"]
        time.sleep(0.05 * (model == "slow"))
        odd = {"silent": None, "endless": "e4 " * 400_000}
        message = {"role": "assistant", "content": odd.get(model, play(request["messages"]))}
        if model == "misparsed":
            message = {"role": "assistant", "content": "", "reasoning": message["content"]}
        reasons = {"cut": "length", "filtered": "content_filter"}
        choice = {"index": 0, "finish_reason": reasons.get(model, "stop")}
        if model == "aborting" and ABORTS:
            message["content"], choice["finish_reason"] = "Let me th", ABORTS.pop()
        if model == "gives-up" and next(GIVEN) >= 2:
            choice["finish_reason"] = "abort"
        tokens = sum(len(each["content"]) for each in request["messages"]) // 2
        usage = USAGE | {
            "thinker": {"total_tokens": 1110},
            "own-key": {"cost": 0.0625, "is_byok": True, **UPSTREAM},
            "credits": {"cost": 1, "is_byok": False, **UPSTREAM},
            "aborting": {"cost": 1},
            "gives-up": {"cost": 1},
            "roomy": {"prompt_tokens": tokens},
            "cramped": {"prompt_tokens": min(tokens, 900)},
            "tiny": {"prompt_tokens": 256},
        }.get(model, {})
        head = {"id": "1", "created": 0, "model": model, "usage": usage}
        if request.get("stream"):
            chunk = {
                **head,
                "object": "chat.completion.chunk",
                "choices": [{**choice, "delta": message}],
            }
            self.send(
                200,
                f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n",
                Content_Type="text/event-stream",
            )
        else:
            whole = {
                **head,
                "object": "chat.completion",
                "choices": [{**choice, "message": message}],
            }
            self.send(200, json.dumps(whole), Content_Type="application/json")


ThreadingHTTPServer.request_queue_size = 256
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
