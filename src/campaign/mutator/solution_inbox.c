#include "campaign/mutator/solution_inbox.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"

struct Inbox {
    int directory_length; /* 0 for an inbox that stays empty */
    char path[PATH_MAX + NAME_MAX];
    int receipts;
    long long next;
    bool waiting, receipt_owed;
    int64_t next_look_ms;
    unsigned char content[MUTATOR_MAX_INPUT_BYTES];
};

static void await_number(Inbox *inbox, long long number)
{
    inbox->next = number;
    inbox->waiting = false;
    inbox->next_look_ms = 0;
    snprintf(inbox->path + inbox->directory_length, NAME_MAX, "/" PEER_FILE_FORMAT, number);
}

Inbox *inbox_open(void)
{
    Inbox *inbox = calloc(1, sizeof *inbox);
    if (!inbox)
        return NULL;
    const char *queue = getenv(MUTATOR_ENV_QUEUE), *first = getenv(MUTATOR_ENV_FIRST);
    const char *receipts = getenv(MUTATOR_ENV_RECEIPTS);
    int length = queue ? snprintf(inbox->path, PATH_MAX, "%s", queue) : 0;
    inbox->directory_length = length > 0 && length < PATH_MAX ? length : 0;
    inbox->receipts = receipts ? open(receipts, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    await_number(inbox, first ? strtoll(first, NULL, 10) : 0);
    return inbox;
}

void inbox_close(Inbox *inbox)
{
    if (inbox->receipts >= 0)
        close(inbox->receipts);
    free(inbox);
}

bool inbox_has_solution(Inbox *inbox)
{
    if (!inbox->waiting && inbox->directory_length && is_time_to_look(&inbox->next_look_ms))
        inbox->waiting = access(inbox->path, F_OK) == 0;
    return inbox->waiting;
}

unsigned char *inbox_take(Inbox *inbox, size_t *size)
{
    FILE *file = fopen(inbox->path, "rbe");
    await_number(inbox, inbox->next + 1);
    if (!file)
        return NULL;
    size_t length = fread(inbox->content, 1, sizeof inbox->content, file);
    inbox->receipt_owed = length > 0 && !ferror(file);
    fclose(file);
    if (!inbox->receipt_owed)
        return NULL;
    *size = length;
    return inbox->content;
}

void inbox_acknowledge(Inbox *inbox, const char *entry)
{
    if (inbox->receipt_owed && inbox->receipts >= 0)
        dprintf(inbox->receipts, "%lld %s\n", inbox->next - 1, entry);
    inbox->receipt_owed = false;
}
