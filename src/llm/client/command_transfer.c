#include "llm/client/command_transfer.h"

#include <math.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/spawn/target_environment.h"

/* The command takes one prompt, so earlier turns are quoted in it. */
static char *flatten(json_object *conversation)
{
    GString *prompt = g_string_new(NULL);
    json_each (message, conversation) {
        const char *role = json_text(message, "role"), *content = json_text(message, "content");
        if (message_index + 1 < json_count(conversation))
            g_string_append_printf(prompt, "<%s>\n%s\n</%s>\n\n", role, content, role);
        else
            g_string_append(prompt, content);
    }
    return g_string_free(prompt, false);
}

/* The command gets its own login, and none of the other secrets. */
static char **command_environment(const LlmRequest *request)
{
    char **env = environment_for_target(NULL);
    for (char **name = COMMAND_LOGINS; *name; name++)
        if (g_getenv(*name))
            env = g_environ_setenv(env, *name, g_getenv(*name), true);
    g_autofree char *tokens = g_strdup_printf("%" G_GINT64_FORMAT, request->max_output_tokens);
    return g_environ_setenv(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS", tokens, true);
}

static Child *spawn(const char *directory, const char *program, const LlmRequest *request, double budget_usd,
                    GError **error)
{
    g_autofree char *system = path_join(directory, "system.md"), *empty = path_join(directory, "empty");
    if (!write_text(system, request->system, error) || !make_directory(empty, 0700, error))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, program, "-p", "--output-format", "json", "--tools", "", "--strict-mcp-config",
              "--setting-sources=", "--permission-mode", "dontAsk", "--max-turns", "1", "--system-prompt-file", system,
              "--model", request->model);
    if (request->effort)
        add_words(words, "--effort", request->effort);
    char budget[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isinf(budget_usd) && budget_usd > 0)
        add_words(words, "--max-budget-usd", g_ascii_formatd(budget, sizeof budget, "%.6f", budget_usd));
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) env = command_environment(request);
    g_autofree char *prompt = flatten(request->conversation);
    return child_spawn(
        &(ChildOptions){
            .argv = argv, .env = env, .directory = empty, .input = prompt, .out = CHILD_PIPE, .err = CHILD_PIPE},
        error);
}

void command_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request, double budget_usd)
{
    g_autoptr(GError) error = NULL;
    if (!(transfer->directory = g_dir_make_tmp("aafl-model-XXXXXX", &error)) ||
        !(transfer->child = spawn(transfer->directory, choice->address, request, budget_usd, &error)))
        transfer_end(transfer, LLM_REJECTED, true, error->message);
}

/* Closes the pipe at its end, so that it no longer wakes the caller. False past the limit. */
static bool drain(int *fd, GString *text)
{
    char chunk[1 << 16];
    ssize_t size = -1;
    while (*fd >= 0 && text->len <= LLM_MAX_REPLY_BYTES && (size = read(*fd, chunk, sizeof chunk)) > 0)
        g_string_append_len(text, chunk, size);
    if (size == 0)
        close(g_steal_fd(fd));
    return text->len <= LLM_MAX_REPLY_BYTES;
}

void command_collect(Transfer *transfer)
{
    Child *child = transfer->child;
    bool ended = child_wait(child, 0);
    if (!drain(&child->out, transfer->reply) || !drain(&child->err, transfer->diagnostics))
        transfer_end(transfer, LLM_OVERSIZED, false, "the command wrote more than 4 MiB");
    if (!ended)
        return;
    g_autofree char *end = child_describe_end(child);
    g_autofree char *detail =
        g_strdup_printf("the command %s with no result: %s", end, g_strstrip(transfer->diagnostics->str));
    bool never_began = !child_succeeded(child) && transfer->reply->len == 0;
    transfer_end(transfer, never_began ? LLM_REJECTED : LLM_MALFORMED, never_began, detail);
}
