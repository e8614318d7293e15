"""A model that a test plays itself, on loopback, in the words of each provider."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-0123456789abcdef"
PROVIDERS = ["openai", "local", "gemini", "anthropic", "claude-cli"]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 50


@dataclass
class Reply:
    """A reply as it goes over the wire. The command prints the body, and fails unless the status is 200."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    path: str
    headers: object
    body: dict
    provider: str

    @property
    def system(self):
        if self.provider == "gemini":
            return self.body["systemInstruction"]["parts"][0]["text"]
        return self.body["system"] if "system" in self.body else self.body["messages"][0]["content"]

    @property
    def turns(self):
        """The texts of the conversation, the user's first."""
        if self.provider == "gemini":
            return [content["parts"][0]["text"] for content in self.body["contents"]]
        if self.provider == "claude-cli":
            return [self.body["prompt"]]
        return [message["content"] for message in self.body["messages"] if message["role"] != "system"]


def answer(provider, text, ending="stop", tokens=(INPUT_TOKENS, OUTPUT_TOKENS)):
    """The body of an answer that ends with "stop", "length" or "refusal"."""
    used, made = tokens
    if provider == "gemini":
        reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[ending]
        parts = [{"text": "Let me think.", "thought": True}, {"text": text[:3]}, {"text": text[3:]}]
        usage = {"promptTokenCount": used, "candidatesTokenCount": made - 10, "thoughtsTokenCount": 10}
        return {"candidates": [{"content": {"parts": parts}, "finishReason": reason}], "usageMetadata": usage}
    if provider in ("openai", "local"):
        message = {"content": None, "refusal": "I cannot help."} if ending == "refusal" else {"content": text}
        choice = {"message": message, "finish_reason": "length" if ending == "length" else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": used, "completion_tokens": made}}
    usage = {"input_tokens": used - 30, "cache_read_input_tokens": 30, "cache_creation_input_tokens": None}
    body = {"usage": {**usage, "output_tokens": made}}
    body["stop_reason"] = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[ending]
    if provider == "claude-cli":
        return {**body, "subtype": "success", "is_error": False, "result": text, "total_cost_usd": 0.0125}
    return {**body, "content": [{"type": "thinking", "thinking": "Let me think."}, {"type": "text", "text": text}]}


class StandIn:
    """`respond(call)` gives a text or a Reply, or None to stall. Pass `env` to aafl. Use it in a `with`."""

    def __init__(self, respond, provider="openai"):
        self.calls = []
        self.closing = threading.Event()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                call = Call(self.path, self.headers, body, provider)
                stand_in.calls.append(call)
                reply = respond(call)
                if reply is None:
                    stand_in.closing.wait()
                    return
                reply = Reply(answer(provider, reply)) if isinstance(reply, str) else reply
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                try:
                    self.send_response(reply.status)
                    for name, value in {"Content-Length": len(data), **reply.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)
                except ConnectionError:
                    pass

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        port = self.server.server_address[1]
        self.env = {"LLM_API_PROVIDER": provider, "LLM_BASE_URL": f"http://127.0.0.1:{port}", "LLM_API_KEY": KEY}
        if provider == "openai":
            self.env["LLM_MODEL_NAME"] = "gpt-4.1"  # the tests count on its price
        self.env["STAND_IN_PORT"] = str(port)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


def in_turn(*replies):
    """For StandIn: these replies one after another, and the last one for ever."""
    waiting = list(replies)
    return lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]
