/* The commands of `aafl`. `argv` starts with the command's name; main() reports the error. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool command_fuzz(char **argv, GError **error);
bool command_attach(char **argv, GError **error);
bool command_solve(char **argv, GError **error);
bool command_explain(char **argv, GError **error);
bool command_dictionary(char **argv, GError **error);
bool command_arena(char **argv, GError **error);
bool command_build(char **argv, GError **error);
bool command_analyze(char **argv, GError **error);
bool command_bootstrap(char **argv, GError **error);
bool command_seeds(char **argv, GError **error);
bool command_clean(char **argv, GError **error);
bool command_status(char **argv, GError **error);
bool command_report(char **argv, GError **error);
bool command_findings(char **argv, GError **error);
bool command_templates(char **argv, GError **error);
bool command_check(char **argv, GError **error);
bool command_grant(char **argv, GError **error);
