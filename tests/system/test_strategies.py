"""aafl analyze and bootstrap: what each strategy chooses."""

from arenas import CMAKE, PARSE_AND_FREE, commit, harness, library, step, write_arena, write_files


def test_each_strategy_has_its_own_first_choice(aafl, workdir):
    files = {"CMakeLists.txt": CMAKE, "fuzz/parse_fuzzer.c": harness(PARSE_AND_FREE)}
    source = commit(library(workdir, files=files))
    changed = (source / "ledger.c").read_text().replace("*link = entry->next;", "*link = entry->next; /* unlink */")
    commit(write_files(source, {"ledger.c": changed}))
    write_arena(
        workdir, strategies=["high-value", "uncovered", "recently-changed", "harness-variant", "api-sequencing"]
    )
    found = step(aafl, "bootstrap")
    assert {name: targets and targets[0]["target"] for name, targets in found["candidates"].items()} == {
        "high-value": "ledger_parse",
        "uncovered": "ledger_format",
        "recently-changed": "ledger_remove",
        "harness-variant": "ledger_parse",
        "api-sequencing": "ledger_parse",
    }
    assert found["own_harnesses"] == ["fuzz/parse_fuzzer.c"]
    assert [(item["slug"], item["args"]) for item in found["configurations"]] == [
        ("ledger-units", ["-DLEDGER_UNITS=ON"])
    ]


def test_target_count(aafl, workdir):
    library(workdir)
    write_arena(workdir, target_count=2)
    assert [item["target"] for item in step(aafl, "analyze")["candidates"]["high-value"]] == [
        "ledger_parse",
        "ledger_format",
    ]
