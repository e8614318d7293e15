/* The directories that a campaign would create, so that one which cannot begin leaves nothing behind. */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct NewDirectories NewDirectories;

/* Notes the directories that are missing now. */
NewDirectories *new_directories_note(const Plan *plan);
/* Removes them again, but no fuzzer's directory that is in use or holds a crash. */
void new_directories_remove(const NewDirectories *new_directories);
void new_directories_free(NewDirectories *new_directories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NewDirectories, new_directories_free)
