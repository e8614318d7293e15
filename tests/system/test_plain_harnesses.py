"""Plain harnesses, the one explorer, reproducers, and what a bundle builds and hands on."""

import json
import re
import subprocess

from arenas import Run, by_name, kept, library, write_arena, write_files
from database import sha256
from support import wait_for

PLAIN = ["reel_open_plain_fuzzer", "runs_compress_plain_fuzzer"]
AFL_ANYWHERE = dict.fromkeys(["AFL_SKIP_CPUFREQ", "AFL_NO_AFFINITY", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"], "1")


def sources(bundle):
    return {path.stem: path.read_text() for path in (bundle / "harnesses").iterdir()}


def explorer_is_needed(report):
    """Or else it is pruned when the run ends."""
    return any(item["style"] == "explorer" and item["unique_branches"] for item in kept(report))


def test_main_jobs_from_the_examples_to_the_next_release(aafl, workdir):
    source = library(workdir, "reel")
    write_arena(workdir, source="reel", build="$CC $CFLAGS -c reel.c", strategies=["high-value", "api-sequencing"])
    run = Run(aafl).until(*[f"admitted {name}" for name in PLAIN], "the explorer")
    report = run.until_report(explorer_is_needed, "a branch that only the explorer covers").stop()
    bundle = workdir / "out/bundle"
    before = sources(bundle)
    assert report["findings"] == [] and by_name(report["functions"])["show_frame"]["entered"]
    assert [item["name"] for item in kept(report) if item["style"] == "plain"] == PLAIN
    assert all(len(before[name].splitlines()) <= 100 for name in PLAIN)
    calls = re.findall(r"\breel_(\w+)\(\w", before[PLAIN[0]])
    assert calls == ["open", "thread", "wind", "project", "close"]
    assert re.search(r"for \(.*\n.*reel_project\(film\) != REEL_OK", before[PLAIN[0]])
    assert re.search(r"runs_compress\(.*runs_decompress\(.*memcmp\(", before[PLAIN[1]], re.S)
    [explorer] = [item["name"] for item in kept(report) if item["style"] == "explorer"]
    assert "pick_object(FuzzScript" in (bundle / "include/explorer.h").read_text()
    assert "pick_object(FuzzScript" not in before[explorer]

    subprocess.run([bundle / "build.sh"], cwd=workdir / "tmp", env={**aafl.env, "FUZZING_ENGINE": "afl"}, check=True)
    for name in PLAIN[0], explorer:
        seeds = write_files(workdir / "seeds", {"first": "R a"})
        command = ["afl-fuzz", "-i", seeds, "-o", name, "-E", "3000", "-s", "1", "--", workdir / "tmp/out" / name]
        subprocess.run(command, cwd=workdir / "tmp", env={**aafl.env, **AFL_ANYWHERE}, check=True, capture_output=True)
        assert len(list((workdir / "tmp" / name / "default/queue").glob("id:*"))) > 5

    # The encoder goes, and another function comes. The new run has only the bundle to go by.
    for name in "reel.h", "reel.c":
        write_files(source, {name: (source / name).read_text().replace("runs_compress", "_runs_shorten")})
        write_files(source, {name: (source / name).read_text().replace("reel_frames", "reel_shown")})
    corpus = {path.name for path in (bundle / "corpora" / PLAIN[0]).iterdir()}
    report = Run(aafl, "-w", "elsewhere").until(f"admitted {PLAIN[0]}", "the explorer").stop()
    after = sources(bundle)
    assert after[PLAIN[0]] == before[PLAIN[0]] and PLAIN[1] not in after
    assert by_name(report["harnesses"])[PLAIN[0]]["inputs"] >= len(corpus)
    [explorer] = [item["name"] for item in kept(report) if item["style"] == "explorer"]
    assert "reel_shown" in after[explorer]


CROSSOVER = r"""
#include <assert.h>
int main(void)
{
    const uint8_t file[] = "SL file";
    uint8_t out[64], again[64];
    size_t size = LLVMFuzzerCustomCrossOver(file, sizeof file, file, 1, out, sizeof out, 3);
    assert(size == 1 + sizeof(struct fuzz_options) + sizeof file && out[0] == 0xA5 && out[1] == 3);
    assert(memcmp(out + size - sizeof file, file, sizeof file) == 0);
    assert(LLVMFuzzerCustomCrossOver(out, size, file, 1, again, sizeof again, 3) == 0);
    assert(LLVMFuzzerCustomCrossOver(file, sizeof file, file, 1, out, size - 1, 3) == 0);
}
"""


def test_sizes_settings_and_fields_are_those_of_the_examples(aafl, workdir):
    source = library(workdir, "slide")
    write_arena(workdir, source="slide", build="$CC $CFLAGS -c slide.c")
    names = [f"slide_{job}_plain_fuzzer" for job in ("open", "proof_begin_read", "compress_continue", "decompress")]
    report = Run(aafl).until(*[f"admitted {name}" for name in names]).stop()
    assert report["findings"] == []
    texts = sources(workdir / "out/bundle")
    assert all(len(texts[name].splitlines()) <= 100 for name in names)
    picture, proof, stream, decoder = (" ".join(texts[name].split()) for name in names)

    # No sample shows what these two are good for, and no option turns them off.
    assert "return 0; slide_set_checks(picture, SLIDE_IGNORE_CRC); slide_set_limits(picture, 256, 256);" in picture
    assert "slide_get_field(picture, SLIDE_WIDTH, &width);" in picture
    assert "if (width <= 128 && height <= 128) slide_read_pixels(picture, width, height, " in picture

    assert "header.length = size; slide_match(picture, &header, data);" in picture
    assert re.search(r"slide_emit\(tray, picture\); taken = 1;.*if \(!taken\) slide_close\(picture\);", picture)

    assert "slide_proof proof = {0}; proof.version = SLIDE_PROOF_VERSION;" in proof
    assert "proof.form = options.form & (SLIDE_FORM_FLAG_NEGATIVE | SLIDE_FORM_FLAG_WIDE);" in proof
    assert re.search(r"SLIDE_PROOF_SIZE\(proof\) <= sizeof buffer.*finish_read\(&proof, buffer\).*_free\(&proof\)", proof)

    assert re.search(r"slide_load_dict\(stream, .*continue\(stream, .*, cut, .*continue\(stream, .*, size - cut, ", stream)

    assert re.search(r"if \(slide_is_error\(slide_decompress\(.*break; data \+= source_size;", decoder)
    assert "slide_close(decoder->result); slide_decoder_free(decoder);" in decoder

    write_files(workdir / "tmp", {"crossover.c": texts[names[1]] + CROSSOVER})
    subprocess.run(["clang", f"-I{source}", "crossover.c", source / "slide.c"], cwd=workdir / "tmp", check=True)
    subprocess.run([workdir / "tmp/a.out"], check=True)


def test_a_literal_argument_is_recorded(compile_c):
    program = compile_c("bare_recorder.c", "-w", "-fsanitize=address", cc="clang")
    assert subprocess.run([program], capture_output=True, text=True).stdout == '(void *)"1.0"\n'


def test_reproducer_is_the_calls_alone(aafl, workdir):
    source = library(workdir, files={"tests/sample.txt": "rent=5(note"})
    write_files(source, {"ledger.c": "#define LEDGER_DEFECT\n" + (source / "ledger.c").read_text()})
    write_arena(workdir, strategies=["recently-changed"], functions=["ledger_parse"])
    run = Run(aafl).until("finding ", "admitted ledger_parse_fuzzer")

    def is_recorded(reproducer):
        """The calls are recorded at the end of a job, and again after the input was shortened."""
        folder, text = reproducer.parent, reproducer.read_text()
        is_minimised = json.loads((folder / "finding.json").read_text()).get("minimised")
        return is_minimised and sha256((folder / "input").read_bytes())[:16] in text and "Fuzz" not in text

    wait_for(lambda: any(map(is_recorded, workdir.glob("home/.aafl/projects/*/runs/*/findings/*/reproducer.c"))), "the recorded calls", seconds=120)
    [finding] = run.stop()["findings"]
    reproducer = workdir / "out/bundle/findings" / finding["id"] / "reproducer.c"
    text = reproducer.read_text()
    assert text == open(finding["reproducer"]).read()
    assert len(text.splitlines()) < 60 and "Fuzz" not in text and re.search(r"ledger_(parse|read)\(", text)
    program = workdir / "tmp/reproducer"
    subprocess.run(["clang", "-g", "-fsanitize=address", f"-I{source}", reproducer, source / "ledger.c", "-o", program], check=True)
    result = subprocess.run([program], capture_output=True, text=True)
    assert "heap-buffer-overflow" in result.stderr and "in skip_note" in result.stderr
