/* libFuzzer targets for the formats that aafl reads by itself. AAFL_PARSER names one; see tests/fuzz/run. */
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "campaign/afl/afl_console.h"
#include "campaign/afl/afl_queue.h"
#include "campaign/afl/afl_receipts.h"
#include "campaign/afl/afl_setup.h"
#include "campaign/afl/afl_showmap.h"
#include "campaign/afl/afl_stats.h"
#include "common/base/lists.h"
#include "common/config/arena_file.h"
#include "common/config/settings.h"
#include "common/records/template_file.h"
#include "engine/process/gdb_stub.h"
#include "engine/process/target.h"
#include "findings/fault_signature.h"
#include "harness/vet/harness_crash.h"
#include "llm/blockers/answer_input.h"
#include "llm/client/llm_reply.h"
#include "llm/harnesses/build_options.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void save(const char *path, const GString *input)
{
    FILE *file = fopen(path, "we");
    g_assert_true(file && fwrite(input->str, 1, input->len, file) == input->len && fclose(file) == 0);
}

static void check_receipt(int64_t number, const char *entry, void *data)
{
    (void)data;
    g_assert_true(number >= 0 && (!entry || *entry));
}

static void read_afl_figures(const GString *input)
{
    AflStats stats = {0};
    afl_stats_parse(input->str, &stats);
    afl_stats_parse_plot(input->str, &stats);
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL);
    unsigned added = afl_showmap_add_edges(input->str, edges);
    g_assert_cmpuint(added, ==, g_hash_table_size(edges));
    afl_entry_free(afl_entry_parse(input->str));

    g_autofree char *receipts = afl_receipts_path(".");
    save(receipts, input);
    afl_receipts_read(".", &(long){0}, check_receipt, NULL);
    g_auto(AflConsole) console = {0};
    afl_console_read(&console, receipts);
}

static void read_afl_setup(const GString *input)
{
    g_strfreev(afl_cmdline_parse(input->str));
    g_autoptr(AflSetup) setup = afl_setup_parse(input->str);
    if (setup)
        g_strfreev(afl_target_environment(setup->env, setup->arguments));
}

/* The first byte says how many of the others arrive at a time. */
static void read_gdb_packets(const GString *input)
{
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), ==, 0);
    g_autofree Stub *stub = g_new0(Stub, 1);
    stub->socket = ends[0];
    size_t step = 1 + (uint8_t)input->str[0] * (size_t)(uint8_t)input->str[0];
    for (size_t at = 1; at < input->len && !stub->closed; at += step) {
        stub->closed = write(ends[1], input->str + at, MIN(step, input->len - at)) < 0;
        const char *packet = stub_receive(stub);
        uint8_t bytes[8];
        if (!packet || !stub_parse_hex(packet, bytes, sizeof bytes))
            continue;
        g_autoptr(GString) again = g_string_new(NULL);
        stub_append_hex(again, bytes, sizeof bytes);
        g_assert_cmpint(g_ascii_strncasecmp(packet, again->str, again->len), ==, 0);
    }
    close(ends[0]);
    close(ends[1]);
}

static void read_model_reply(const GString *input)
{
    const Provider *const providers[] = {&provider_openai, &provider_gemini, &provider_anthropic, &provider_command};
    const enum llm_outcome by_status[] = {LLM_ANSWERED, LLM_RATE_LIMITED, LLM_SERVER_ERROR, LLM_REJECTED};
    for (size_t i = 0; i < G_N_ELEMENTS(providers) * G_N_ELEMENTS(by_status); i++) {
        LlmChoice choice = {
            .provider = providers[i / G_N_ELEMENTS(by_status)], .key = "the-secret", .price = {1, 2, ""}};
        Transfer transfer = {.reply = (GString *)input, .outcome = by_status[i % G_N_ELEMENTS(by_status)]};
        g_autoptr(LlmAnswer) answer = reply_read(&choice, &transfer, 1);
        g_autofree char *described = llm_answer_describe(answer);
        g_assert_true(g_utf8_validate(answer->text, -1, NULL) && g_utf8_validate(described, -1, NULL));
        g_assert_true(!strstr(answer->text, choice.key) && !strstr(described, choice.key));
        g_assert_true(answer->cost_usd >= 0 && answer->cost_usd < 1e12 && transfer.retry_seconds < 1e12);
    }
}

static void read_model_answer(const GString *input)
{
    g_autofree char *answer = g_utf8_make_valid(input->str, -1);
    g_autoptr(GBytes) present = g_bytes_new_static("present", 7);
    g_autoptr(GPtrArray) candidates = llm_candidates_read(answer, present, 4), blocks = answer_blocks(answer);
    const LlmCandidate *candidate = candidates->pdata[0];
    if (blocks->len)
        g_ptr_array_unref(llm_tokens_of_block(blocks->pdata[0]));
    g_assert_true(!candidate->input || (!candidate->problem && g_bytes_get_size(candidate->input) > 0 &&
                                        g_bytes_get_size(candidate->input) <= TARGET_MAX_INPUT_BYTES));
    g_free(llm_candidate_quote(candidate, 40));

    g_autoptr(json_object) offered = json_tokener_parse("{\"-DA=ON\": \"\", \"--with-b\": \"\"}");
    g_autoptr(json_object) existing = json_object_new_array();
    g_autoptr(json_object) proposed = options_proposed(answer, offered, existing, 2);
    json_each (configuration, proposed)
        json_each (option, json_member(configuration, "args"))
            g_assert_nonnull(json_member(offered, json_object_get_string(option)));
}

static void read_sanitizer_report(const GString *input)
{
    g_autoptr(json_object) build = json_tokener_parse("{\"work\": \"/w\", \"tree\": \"/w/src/p\"}");
    __lsan_disable(); /* frames are interned, and GLib never frees a table of those that it has outgrown */
    g_autoptr(Crash) crash = crash_parse(input->str, build, WORDS("/h/harness.c"));
    __lsan_enable();
    if (crash)
        g_free(fault_key(crash->report));
}

/* Each gives a result or a message. */
static void read_arena(const GString *input)
{
    save("arena.yaml", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_load("arena.yaml", &error);
    g_autoptr(Settings) settings = arena ? settings_load_for_service(NULL, arena->settings, &error) : NULL;
    g_assert_true(!settings != !error);
}

static void read_settings(const GString *input)
{
    save(".env", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(NULL, NULL, &error);
    g_assert_true(!settings != !error);
}

static void read_templates(const GString *input)
{
    save("templates.json", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) templates = templates_read("templates.json", &error);
    g_assert_true(!templates != !error);
}

static const struct {
    const char *name;
    void (*read)(const GString *input);
} parsers[] = {
    {"afl-figures", read_afl_figures},
    {"afl-setup", read_afl_setup},
    {"gdb-packets", read_gdb_packets},
    {"model-reply", read_model_reply},
    {"model-answer", read_model_answer},
    {"sanitizer-report", read_sanitizer_report},
    {"arena", read_arena},
    {"settings", read_settings},
    {"templates", read_templates},
};

static void (*chosen)(const GString *input);

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        if (g_strcmp0(g_getenv("AAFL_PARSER"), parsers[i].name) == 0)
            chosen = parsers[i].read;
    }
    g_assert_nonnull(chosen);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    chosen(input);
    return 0;
}
