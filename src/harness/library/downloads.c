#include "harness/library/downloads.h"

#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/spawn/sandbox.h"
#include "harness/library/git_history.h"

static bool run_git(const char *directory, char **argv, GError **error)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "GIT_TERMINAL_PROMPT", "0", true);
    g_autofree char *output = NULL;
    g_autoptr(GError) cause = NULL;
    if (child_run(&(ChildOptions){.argv = argv, .env = env, .directory = directory}, FETCH_SECONDS, &output, &cause))
        return true;
    g_autofree char *fatal = text_capture(output, "^(?:fatal|error): (.*)");
    g_autofree char *message =
        g_regex_replace_literal(text_regex("://[^/@\\s]+@"), fatal ? fatal : cause->message, -1, 0, "://", 0, NULL);
    return fail_usage(error, "git %s failed: %s", argv[1], message);
}

bool fetch_repository(const char *url, const char *ref, const char *destination, GError **error)
{
    if (ref && *ref == '-')
        return fail_usage(error, "ref is \"%s\"; give a branch, tag or commit", ref);
    char **clone = ref ? WORDS("git", "clone", "-q", "--no-checkout", "--", url, destination)
                       : WORDS("git", "clone", "-q", "--depth=" G_STRINGIFY(HISTORY_COMMITS), "--", url, destination);
    /* A server that only serves files cannot make a shallow clone. */
    return (run_git(NULL, clone, NULL) || run_git(NULL, WORDS("git", "clone", "-q", "--", url, destination), error)) &&
           (!ref || run_git(destination, WORDS("git", "checkout", "-q", ref, "--"), error)) &&
           run_git(destination, WORDS("git", "submodule", "update", "-q", "--init", "--recursive"), error);
}

bool fetch_file(const char *url, const char *destination, double seconds, GError **error)
{
    char **argv = WORDS("curl", "-fsSLg", "--netrc-optional", "--connect-timeout", "5", "--max-filesize", "4G",
                        "--proto", "=http,https,ftp,file", "-o", destination, "--url", url);
    return child_run(&(ChildOptions){.argv = argv}, seconds, NULL, error);
}

bool fetch_unpack(const char *archive, const char *directory, GError **error)
{
    char **argv = g_str_has_suffix(archive, ".zip") ? WORDS("unzip", "-qo", archive)
                                                    : WORDS("tar", "--no-same-owner", "-xf", archive);
    return sandbox_run(&(Sandbox){.writable = WORDS(directory), .readable = WORDS(archive)},
                       &(ChildOptions){.argv = argv}, FETCH_SECONDS, NULL, error);
}
