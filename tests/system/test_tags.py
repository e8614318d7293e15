"""Blockers are tagged by their structure, whatever the compiler made of it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

SEED = b"abcdefghijklmnopqrstuvwx"

# A function of structures.c, and the tags of a blocker in it. One with "?" depends on the code that was generated.
EXPECTED = {
    "magic": "constant_equality",
    "interval": "range",
    "flags": "constant_equality bit_mask",
    "one_bit": "constant_equality bit_mask",
    "field": "constant_equality bit_field bit_mask?",
    "top_field": "constant_equality bit_field bit_mask?",
    "equation": "constant_equality linear",
    "remainder_by_constant": "constant_equality modular linear?",
    "remainder_of_signed": "constant_equality modular linear?",
    "remainder_by_variable": "constant_equality modular",
    "remainder_of_wide": "constant_equality modular linear?",
    "scaled_twice": "range linear?",
    "negative": "range",
    "several_flags": "constant_equality bit_mask",
    "carry": "range overflow linear?",
    "wrapped_product": "constant_equality overflow",
    "look_up": "constant_equality table_lookup",
    "offset": "constant_equality chained_load",
    "two_tables": "constant_equality table_lookup chained_load",
    "length": "range length_gate",
    "helper": "constant_equality callee_dependency",
    "keyword": "constant_equality callee_dependency",
    "text_length": "constant_equality callee_dependency input_dependent_loop",
    "nested": "constant_equality nested_condition",
    "dense_switch": "multi_way_branch table_lookup",
    "sparse_switch": "constant_equality multi_way_branch",
    "sum": "constant_equality counted_loop linear",
    "sum_to_a_length": "constant_equality input_dependent_loop linear",
    "sum_modulo": "constant_equality counted_loop modular linear? overflow?",
    "hash_of_a_word": "constant_equality bitwise_loop input_dependent_loop overflow",
    "crc_by_bits": "constant_equality bitwise_loop counted_loop",
    "stored_crc": "bitwise_loop counted_loop table_lookup",
}


def fits(tags, expected):
    required = {word for word in expected.split() if not word.endswith("?")}
    return required <= set(tags) <= set(expected.replace("?", "").split())


def test_every_tag_has_a_sample():
    assert len({word for tags in EXPECTED.values() for word in tags.split() if not word.endswith("?")}) == 16


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_tags_of_each_structure(aafl, workdir, compile_c, cc, level):
    program = compile_c("structures.c", level, "-fjump-tables", cc=cc)
    (workdir / "seed").write_bytes(SEED)

    def tags_in(function):
        report = json.loads(aafl.ok("explain", "--json", "-i", "seed", "--", program, "@@", function).stdout)
        assert all(blocker["tags"] for blocker in report["blockers"])
        return [blocker["tags"] for blocker in report["blockers"] if blocker["function"] == function]

    with ThreadPoolExecutor(3) as pool:
        found = dict(zip(EXPECTED, pool.map(tags_in, EXPECTED)))
    if (cc, level) == ("clang", "-O2"):
        del found["sum_to_a_length"]  # vectorised: the seed's eight bytes are summed with no loop
    assert not {name: sets for name, sets in found.items() if not any(fits(tags, EXPECTED[name]) for tags in sets)}


def test_explain_prints_them(aafl, workdir, compile_c):
    (workdir / "seed").write_bytes(SEED)
    text = aafl.ok("explain", "-i", "seed", "--", compile_c("structures.c", "-O2", cc="gcc"), "@@", "flags").stdout
    assert "tags:        constant_equality, bit_mask\n" in text
