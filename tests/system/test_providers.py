"""Each provider's requests, and what aafl makes of its answers and faults."""

import json
import socket
import time

import pytest
from models import KEY, PROVIDERS, Reply, StandIn, answer, in_turn

AT_ONCE = {"Retry-After": "0"}


@pytest.fixture
def ask(aafl, workdir):
    """ask(env) has aafl-adviser put one question, and gives its `done`."""

    def run(env, **request):
        job = json.dumps({"job": "check", "scratch": str(workdir / "tmp"), "debug": True, **request})
        result = aafl.run(program="aafl-adviser", env=env, input=job, stdin=None)
        assert KEY not in result.stdout + result.stderr
        last = json.loads(result.stdout.splitlines()[-1])
        return last.get("done") or last

    return run


def failure(provider, status, message="no", /, **more):
    if provider == "claude-cli":
        return Reply({"subtype": "success", "is_error": True, "result": message, "api_error_status": status}, 500)
    error = {"error": {"message": message, **more}}
    return Reply([error] if provider == "gemini" else error, status, AT_ONCE)


def quota(provider):
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]
    return {
        "gemini": failure(provider, 429, code=429, status="RESOURCE_EXHAUSTED", details=details),
        "anthropic": failure(provider, 429, details={"error_code": "enforced_spend_limit_reached"}),
        "claude-cli": failure(provider, 429, "Usage limit reached"),
    }.get(provider, failure(provider, 429, type="insufficient_quota", code="credit_balance_exhausted"))


def test_request_to_openai(ask):
    with StandIn(in_turn("ready")) as model:
        done = ask({**model.env, "LLM_MODEL_NAME": "gpt-4.1-2025-04-14", "LLM_EFFORT": "High", "http_proxy": "http://127.0.0.1:1"})
    (call,) = model.calls
    assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert [message["role"] for message in call.body.pop("messages")] == ["system", "user"]
    wanted = {"max_completion_tokens": 16384, "temperature": 0.7, "reasoning_effort": "high"}
    assert call.body == {"model": "gpt-4.1-2025-04-14", **wanted}
    assert (done["outcome"], done["text"]) == ("answered", "ready")
    assert done["model"]["cost_usd"] == pytest.approx((100 * 2 + 50 * 8) / 1e6)


def test_request_to_a_local_server(ask):
    with StandIn(in_turn("ready"), "local") as model:
        done = ask({**model.env, "LLM_API_KEY": "", "LLM_MODEL_NAME": "tiny", "LLM_MAX_OUTPUT_TOKENS": "99"})
    (call,) = model.calls
    assert "Authorization" not in call.headers and "max_completion_tokens" not in call.body
    assert (call.body["model"], call.body["max_tokens"], done["model"]["cost_usd"]) == ("tiny", 99, 0)


def test_request_to_gemini(ask):
    with StandIn(in_turn("ready"), "gemini") as model:
        done = ask({**model.env, "LLM_API_KEY": "another-key", "GEMINI_API_KEY": KEY, "LLM_MODEL_NAME": "gemini-4-neon"})
    (call,) = model.calls
    assert (call.path, call.headers["x-goog-api-key"]) == ("/v1beta/models/gemini-4-neon:generateContent", KEY)
    assert call.body["generationConfig"] == {"maxOutputTokens": 16384, "temperature": 0.7}
    assert call.system and call.body["contents"][0]["role"] == "user"
    assert (done["text"], done["model"]["output_tokens"]) == ("ready", 50)


@pytest.mark.parametrize("reason", ["MALFORMED_RESPONSE", "OTHER", "YET_TO_BE_INVENTED"])
def test_gemini_has_not_answered_when_it_ends_otherwise(ask, reason):
    broken = answer("gemini", "half of it")
    broken["candidates"][0]["finishReason"] = reason
    with StandIn(in_turn(Reply(broken, headers={"Retry-After": "0"}), "ready"), "gemini") as model:
        done = ask(model.env)
    assert (done["text"], len(model.calls), done["model"]["output_tokens"]) == ("ready", 2, 100)


def test_request_to_anthropic(ask):
    with StandIn(in_turn("ready"), "anthropic") as model:
        done = ask({**model.env, "LLM_EFFORT": "max"})
    (call,) = model.calls
    assert (call.path, call.headers["x-api-key"], call.headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    assert set(call.body) == {"model", "system", "messages", "max_tokens", "output_config"}
    assert (done["text"], done["model"]["input_tokens"]) == ("ready", 100)


def test_an_alias_runs_the_command_without_tools_or_our_secrets(ask):
    with StandIn(in_turn("ready"), "claude-cli") as model:
        env = {"LLM_API_PROVIDER": "", "LLM_MODEL_NAME": "Opus", "LLM_CEILING_USD": "5", "POSTGRES_DSN": f"password={KEY}"}
        done = ask({**model.env, **env})
    (call,) = model.calls
    arguments = call.body["arguments"]
    value = dict(zip(arguments, arguments[1:]))
    assert (value["--tools"], value["--model"], value["--output-format"]) == ("", "opus", "json")
    assert {"-p", "--strict-mcp-config", "--setting-sources=", "--max-budget-usd"} <= set(arguments)
    assert KEY not in json.dumps(call.body) and call.body["files"] == [] and "ready" in call.body["prompt"]
    assert (done["text"], done["model"]["cost_usd"]) == ("ready", 0.0125)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_final_outcomes_are_not_tried_again(ask, provider):
    replies = {
        "refused": Reply(answer(provider, "", "refusal")),
        "truncated": Reply(answer(provider, "rea", "length")),
        "empty": Reply(answer(provider, " \n")),
        "oversized": Reply(answer(provider, "x" * (5 << 20))),
        "quota_exhausted": quota(provider),
        "rejected": failure(provider, 403, f"the key {KEY} is not allowed"),
    }
    for outcome, reply in replies.items():
        with StandIn(in_turn(reply, "ready"), provider) as model:
            assert (ask(model.env)["outcome"], len(model.calls)) == (outcome, 1)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_passing_faults_are_tried_again(ask, provider):
    whole = json.dumps(answer(provider, "ready")).encode()
    cut_off = Reply(whole[:40], headers=AT_ONCE)
    with StandIn(in_turn(failure(provider, 429), failure(provider, 529), cut_off, "ready"), provider) as model:
        done = ask(model.env)
    assert (done["outcome"], done["model"]["calls"], done["model"]["heard"]) == ("answered", 4, 1)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_stall_ends_at_the_time_limit(ask, provider):
    with StandIn(in_turn(None), provider) as model:
        done = ask({**model.env, "LLM_TIMEOUT_SECONDS": "0.1"})
    assert (done["outcome"], done["model"]["calls"]) == ("timed_out", 2)


@pytest.mark.parametrize(
    "reply, outcome, calls",
    [
        (Reply(b"<html>Bad gateway", 502, AT_ONCE), "server_error", 4),
        (Reply({}, 429, {"Retry-After": "3600"}), "rate_limited", 1),
        (Reply({}, 429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}), "rate_limited", 1),
        (Reply({}, 503, {"x-should-retry": "false"}), "server_error", 1),
        (Reply({}, 307, {"Location": "/elsewhere"}), "rejected", 1),
        (Reply(b"{", 200, {"Content-Length": 500, **AT_ONCE}), "malformed", 4),
        (Reply({"choices": [7], "usage": []}), "empty", 1),
        (failure("local", 400, code=400, type="exceed_context_size_error"), "too_long", 1),
    ],
)
def test_faults_that_last(ask, reply, outcome, calls):
    with StandIn(in_turn(reply)) as model:
        assert (ask(model.env)["outcome"], len(model.calls)) == (outcome, calls)


@pytest.mark.parametrize(
    "provider, reply",
    [
        ("openai", Reply({}, 429, {"retry-after-ms": "700", "Retry-After": "0"})),
        ("anthropic", Reply({}, 429, {"Retry-After": "0.7"})),
        ("gemini", Reply({"error": {"details": [{"retryDelay": "0.7s"}]}}, 429)),
    ],
)
def test_the_wait_that_a_service_asks_for_is_kept(ask, provider, reply):
    times = []
    with StandIn(lambda call: (times.append(time.monotonic()), reply if len(times) == 1 else "ready")[1], provider) as model:
        assert ask(model.env)["outcome"] == "answered"
    assert times[1] - times[0] >= 0.7


def test_an_option_that_the_model_refuses_is_dropped(ask):
    def respond(call):
        refused = [name for name in ("temperature", "reasoning_effort") if name in call.body]
        return failure("openai", 400, f"Unsupported value: '{refused[0]}'") if refused else "ready"

    with StandIn(respond) as model:
        assert (ask({**model.env, "LLM_EFFORT": "low"})["outcome"], len(model.calls)) == ("answered", 3)


def test_a_server_that_is_down_costs_nothing(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = ask({"LLM_API_PROVIDER": "openai", "LLM_API_KEY": KEY, "LLM_BASE_URL": url}, seconds=1)
    assert done["model"]["calls"] >= 1 and (done["model"]["heard"], done["model"]["cost_usd"]) == (0, 0)


def test_an_answer_of_unknown_cost_counts_at_its_most(ask):
    with StandIn(in_turn(Reply({"choices": [{"message": {"content": "ready"}}]}))) as model:
        assert ask(model.env)["model"]["cost_usd"] > 16384 * 8 / 1e6


def test_spending_stops_without_a_stated_ceiling(ask):
    with StandIn(in_turn("ready")) as model:
        assert ask(model.env, spent_usd=5)["outcome"] == "ceiling_reached" and model.calls == []
        assert ask({**model.env, "LLM_CEILING_USD": "none"}, spent_usd=500)["outcome"] == "answered"


def test_the_last_of_the_money_buys_a_shorter_answer(ask):
    with StandIn(in_turn("ready")) as model:
        assert ask({**model.env, "LLM_CEILING_USD": "1"}, spent_usd=0.98)["outcome"] == "answered"
        assert ask({**model.env, "LLM_CEILING_USD": "1"}, spent_usd=0.995)["outcome"] == "ceiling_reached"
    (call,) = model.calls
    assert 2000 < call.body["max_completion_tokens"] < 0.02 / 8e-6


def test_check_asks_only_when_told_to(aafl):
    with StandIn(in_turn("ready", failure("openai", 401, f"Incorrect key {KEY[:12]}***"))) as model:
        assert "--model asks it" in aafl.run("check", env=model.env).stdout and model.calls == []
        assert "answered, for $0.0006" in aafl.run("check", "--model", env=model.env).stdout
        refused = aafl.run("check", "--model", env=model.env)
    assert refused.returncode == 2 and "check the key" in refused.stdout and KEY[:12] not in refused.stdout


def test_a_small_context_gets_a_lower_limit_on_the_answer(ask):
    def respond(call):
        message = f"This model's maximum context length is 4096 tokens. However, you requested {call.body['max_tokens']}"
        return "ready" if call.body["max_tokens"] < 4000 else failure("local", 400, message, code=400)

    with StandIn(respond, "local") as model:
        assert ask(model.env)["text"] == "ready"
    assert [call.body["max_tokens"] for call in model.calls] == [16384, 4096, 1024]


def test_tokens_that_only_the_total_shows_are_paid_for(ask):
    usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 1100}
    with StandIn(in_turn(Reply({**answer("openai", "ready"), "usage": usage}))) as model:
        assert ask(model.env)["model"]["cost_usd"] == pytest.approx((100 * 2 + 1000 * 8) / 1e6)
    with StandIn(in_turn(Reply({**answer("openai", "ready"), "usage": {"prompt_tokens": 100}}))) as model:
        assert ask(model.env)["model"]["cost_usd"] > 16384 * 8 / 1e6


def test_a_long_wait_is_handed_to_the_caller(ask):
    with StandIn(in_turn(Reply({"error": {"message": "later"}}, 429, {"Retry-After": "3600"}))) as model:
        assert (ask(model.env)["model"]["wait_seconds"], len(model.calls)) == (3600, 1)


def test_a_command_cannot_quote_its_login(ask, workdir):
    command = workdir / "command"
    command.write_text('#!/bin/sh\necho "bad login $CLAUDE_CODE_OAUTH_TOKEN" >&2\nexit 1\n')
    command.chmod(0o755)
    done = ask({"LLM_API_PROVIDER": "claude-cli", "LLM_COMMAND": str(command), "CLAUDE_CODE_OAUTH_TOKEN": KEY})
    assert "bad login [key]" in done["model"]["outage"]
