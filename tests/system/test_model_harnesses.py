"""The model tier of aafl arena, with a model that the test plays itself."""

import json
import subprocess

import pytest
from arenas import Run, by_name, library, write_arena, write_files
from models import INPUT_TOKENS, KEY, OUTPUT_TOKENS, StandIn, in_turn

CALL_COST = (INPUT_TOKENS * 2 + OUTPUT_TOKENS * 8) / 1e6  # at the default model's price
BUDGET = {"wall_clock_seconds": 600, "fuzz_seconds": 0.5}


def draft(call="tally_sum(counts, 1, text);", before=""):
    return f"""Here it is.

```c
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "tally.h"
{before}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{{
    char *text = strndup((const char *)data, size);
    tally *counts = tally_new();
    {call}
    tally_free(counts);
    free(text);
    return 0;
}}
```

```sh
clang -fsanitize=fuzzer harness.c
```
"""


def test_harness_goes_from_compile_error_to_admitted(aafl, workdir):
    secret = write_files(workdir, {"secret.c": "int hidden_beside_the_library;\n"}) / "secret.c"
    source = library(workdir, "tally")
    (source / "link.c").symlink_to(secret)
    write_arena(workdir, source="tally", budget=BUDGET)
    requests = f"SOURCE read_number\n- `DECLARATION tally_add`\nCALLS read_number\nSOURCE {secret}\nSOURCE link.c"

    # While the model keeps it waiting, the free tier goes on.
    with StandIn(in_turn(requests, None)) as model:
        report = Run(aafl, env=model.env).until("tally_sum goes to the model", "in again (2)").stop()
    [task], [_, _, found] = (call.turns for call in model.calls)
    assert len(model.calls[0].system + task) < 4000
    assert "long tally_sum(tally *counts, int count, ...);" in task and "tally *tally_new(void);" in task
    assert "value *= 1000;" in found and "Counts the letters" in found and "sum += read_number(" in found
    assert found.count("no such thing") == 2 and "hidden" not in found
    assert by_name(report["harnesses"])["tally_sum_model_fuzzer"]["reason"] == "the run ended before the model was done"
    unsettled = report["cost_usd"] - CALL_COST

    wrong = draft("tally_sum(counts, 1, txet);")
    with StandIn(in_turn(wrong, wrong, draft())) as model:
        run = Run(aafl, "--resume", env=model.env)
        report = run.until("admitted tally_sum_model_fuzzer").stop()
    turns = model.calls[-1].turns
    assert len(model.calls) == 3 and turns[2] == found
    assert "error: use of undeclared identifier 'txet'" in turns[4] and "is: tally_sum(counts, 1, txet);" in turns[4]
    assert "rejected before" in turns[6] and str(workdir) not in turns[0] + turns[4]
    harnesses = by_name(report["harnesses"])
    written, free = harnesses["tally_sum_model_fuzzer"], harnesses["tally_add_fuzzer"]
    assert (written["state"], written["tier"], written["turns"]) == ("admitted", "model", 4)
    assert written["cost_usd"] == report["cost_usd"] == pytest.approx(4 * CALL_COST + unsettled, abs=1e-5)
    assert (free["state"], free["tier"], free["cost_usd"]) == ("admitted", "free", 0)
    assert by_name(report["functions"])["read_number"]["covered"] >= 8
    assert KEY not in run.log.read_text() + json.dumps(report)

    run = Run(aafl, "--resume-fuzz-only")
    assert by_name(run.until("public functions").stop()["harnesses"])[written["name"]]["cost_usd"] == written["cost_usd"]
    assert run.log.read_text().count("no language model is used") == 1
    bundle = workdir / "out/bundle"
    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env=aafl.env, check=True)
    inputs = list((bundle / "corpora" / written["name"]).iterdir())
    subprocess.run([workdir / "tmp/out" / written["name"], *inputs], check=True, capture_output=True)
