"""The man pages and the sample settings say what the programs do, and the links of the manual lead somewhere."""

import re
import subprocess

import pytest
from support import ROOT, assert_usage_error


def source_of(page):
    return (ROOT / "man" / page).read_text().replace("\\-", "-").replace("\\(ti", "~")


def long_options(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


@pytest.mark.parametrize("page", sorted(path.name for path in (ROOT / "man").glob("*.[1-8]")))
def test_page_is_well_formed(page):
    result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", ROOT / "man" / page], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


def test_options_of_the_commands(aafl):
    overview = aafl.ok("--help").stdout
    commands = re.findall(r"^  (\w+) ", overview, re.M)
    assert set(commands) == set(re.findall(r"^\.SS (\w+)$", source_of("aafl.1"), re.M))
    helps = overview + "".join(aafl.ok(command, "--help").stdout for command in commands)
    assert long_options(helps) == long_options(source_of("aafl.1"))


@pytest.mark.parametrize("daemon", ["aafl-stalld", "aafl-solverd", "aafl-harnessd"])
def test_options_of_the_daemons(aafl, daemon):
    options = long_options(aafl.ok("--help", program=daemon).stdout)
    assert options | {"--help", "--version"} == long_options(source_of(f"{daemon}.8"))


def test_settings_and_their_defaults():
    rows = re.findall(r'\] = \{"(\w+)",([^}]*)\}', (ROOT / "src/common/config/setting_table.c").read_text())
    table = {name: "".join(re.findall(r'fallback = "(.*?)"', rest)) for name, rest in rows}
    assert table["MIN_STALL_CYCLES"] == "50"
    assert dict(re.findall(r'^\.TP\n\.BR (\w+) "?=(.*?)"?$', source_of("aafl.conf.5"), re.M)) == table
    assert dict(re.findall(r"^#(\w+)=(.*)$", (ROOT / "etc/aafl.conf").read_text(), re.M)) == table


def test_keys_of_a_library():
    keys = set(re.findall(r'\{\.name = "([\w.]+)"', (ROOT / "src/common/config/library_keys.c").read_text()))
    headings = " ".join(re.findall(r"^\.TP\n\.BR? (.*)", source_of("aafl-arena.5"), re.M))
    assert keys - set(re.findall(r"[\w.]+", headings)) == {"budget", "concurrency", "repo_url"}


def test_keys_of_a_campaign():
    keys = set(re.findall(r'^    \{"(\w+)", (?:FUZZ|ATTACH)', (ROOT / "src/common/config/arena_file.c").read_text(), re.M))
    section = re.search(r"KEYS OF FUZZ AND ATTACH(.*?)\.SH", source_of("aafl-arena.5"), re.S)[1]
    assert "target" in keys
    assert keys == set(re.findall(r"\w+", " ".join(re.findall(r"^\.TP\n\.BR? (.*)", section, re.M))))


def test_samples_load(aafl, workdir):
    (workdir / "etc/aafl.conf").write_text(re.sub(r"^#(?=\w)", "", (ROOT / "etc/aafl.conf").read_text(), flags=re.M))
    (workdir / "home/a.yaml").write_text(re.search(r"\.nf\n(fuzz:.*?)\.fi", source_of("aafl-arena.5"), re.S)[1])
    assert_usage_error(aafl.run("explain", "-a", "home/a.yaml"), f"{workdir}/home/fuzz_parser does not exist")


def test_links_lead_to_a_file_and_a_heading():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "src/README.md", *ROOT.glob("tests/**/README.md")]
    links = [(page, *link) for page in pages for link in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())]

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def works(target, anchor):
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links if not works(link[0].parent / (link[1] or link[0].name), link[2])] == []
    linked = {(page.parent / path).resolve() for page, path, _ in links if page == ROOT / "README.md"}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_pages_that_other_files_name_exist():
    folders = "src", "data", "etc", "systemd", "tests", "rpm"
    files = [ROOT / "NEWS", *(path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())]
    named = {name.decode() for path in files for name in re.findall(rb"\bdocs/([\w/-]+\.md)", path.read_bytes())}
    for page in (ROOT / "man").glob("*.[1-8]"):
        named |= set(re.findall(r"([\w-]+\.md)\b", source_of(page.name))) - {"report.md"}
    assert "security.md" in named
    assert {name for name in named if not (ROOT / "docs" / name).exists()} == set()
