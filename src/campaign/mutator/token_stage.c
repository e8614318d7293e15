/*
 * This stage gets one run for every eight of the others, and between one in fifty and one for one as its finds show it
 * to be worse or better.
 */
#include "campaign/mutator/token_stage.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"

/* The stage's runs for each other run: this many while both find equally often, and always within the bounds. */
#define EVEN_RATIO 0.125
#define LEAST_RATIO 0.02
#define MOST_RATIO 1.0
#define REMEMBERED_FINDS 64.0
enum { MAX_RUNS_FOR_AN_ENTRY = 4096, MAX_STACKED = 3 };

typedef struct {
    uint8_t size, bytes[MUTATOR_MAX_TOKEN_BYTES];
} Token;

typedef struct {
    double runs, finds;
} Yield;

struct TokenStage {
    const char *path;
    off_t file_size;
    int64_t next_look_ms;
    unsigned seed, count;
    bool mutant_waits, mutant_ran; /* the next run, and the last one, is of this stage */
    Yield own, other;
    double unmatched_runs; /* of other stages, since this one last ran */
    Token tokens[MUTATOR_MAX_TOKENS];
    uint8_t mutant[MUTATOR_MAX_INPUT_BYTES];
};

TokenStage *token_stage_open(unsigned seed)
{
    TokenStage *stage = calloc(1, sizeof *stage);
    if (stage) {
        stage->path = getenv(MUTATOR_ENV_DICTIONARY);
        stage->seed = seed;
    }
    return stage;
}

/* aafl writes each token between quotes, with only the escape \xNN. */
static Token parse_token(const char *line)
{
    Token token = {0};
    for (const char *at = line + 1; *line == '"' && *at && *at != '"' && token.size < sizeof token.bytes;) {
        bool is_escape = strncmp(at, "\\x", 2) == 0 && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);
        token.bytes[token.size++] = (uint8_t)(is_escape ? strtol((char[]){at[2], at[3], 0}, NULL, 16) : *at);
        at += is_escape ? 4 : 1;
    }
    return token;
}

static void reload(TokenStage *stage)
{
    struct stat status;
    if (!stage->path || !is_time_to_look(&stage->next_look_ms) || stat(stage->path, &status) != 0 ||
        status.st_size == stage->file_size)
        return;
    FILE *file = fopen(stage->path, "re");
    if (!file)
        return;
    stage->file_size = status.st_size;
    stage->count = 0;
    for (char line[4 * MUTATOR_MAX_TOKEN_BYTES + 4];
         stage->count < MUTATOR_MAX_TOKENS && fgets(line, sizeof line, file);) {
        stage->tokens[stage->count] = parse_token(line);
        stage->count += stage->tokens[stage->count].size > 0;
    }
    fclose(file);
}

void token_stage_note_run(TokenStage *stage)
{
    stage->mutant_ran = stage->mutant_waits;
    stage->mutant_waits = false;
    if (stage->mutant_ran) {
        stage->own.runs++;
    } else if (stage->count > 0) {
        stage->other.runs++;
        stage->unmatched_runs++;
    }
}

void token_stage_note_find(TokenStage *stage)
{
    if (stage->count > 0)
        (stage->mutant_ran ? &stage->own : &stage->other)->finds++;
    if (stage->own.finds + stage->other.finds < REMEMBERED_FINDS)
        return;
    stage->own = (Yield){stage->own.runs / 2, stage->own.finds / 2};
    stage->other = (Yield){stage->other.runs / 2, stage->other.finds / 2};
}

uint32_t token_stage_count(TokenStage *stage)
{
    reload(stage);
    /* Until it has had the runs in which the others find one entry, the stage is taken to do as well as they. */
    double runs_for_a_find = (stage->other.runs + 1) / (stage->other.finds + 1);
    double advantage = runs_for_a_find * (stage->own.finds + 1) / (stage->own.runs + runs_for_a_find);
    double ratio = MIN(MAX(EVEN_RATIO * advantage * advantage, LEAST_RATIO), MOST_RATIO);
    uint32_t count = (uint32_t)MIN(ratio * stage->unmatched_runs, MAX_RUNS_FOR_AN_ENTRY);
    if (count > 0)
        stage->unmatched_runs = 0;
    return count;
}

static size_t below(TokenStage *stage, size_t limit)
{
    return (size_t)rand_r(&stage->seed) % limit;
}

/* A token goes over the bytes at some place, before them, or in place of the word there. */
static size_t put_token(TokenStage *stage, size_t size, size_t most)
{
    const Token *token = &stage->tokens[below(stage, stage->count)];
    uint8_t *bytes = stage->mutant;
    size_t start = below(stage, size + 1), way = below(stage, 3),
           end = way == 0 ? MIN(start + token->size, size) : start;
    while (way == 2 && start > 0 && isalnum(bytes[start - 1]))
        start--;
    while (way == 2 && end < size && isalnum(bytes[end]))
        end++;
    if (size - (end - start) + token->size > most)
        return size;
    memmove(bytes + start + token->size, bytes + end, size - end);
    memcpy(bytes + start, token->bytes, token->size);
    return size - (end - start) + token->size;
}

size_t token_stage_mutate(TokenStage *stage, const uint8_t *input, size_t size, size_t most, uint8_t **mutant)
{
    most = MIN(most, sizeof stage->mutant);
    size = MIN(size, most);
    *mutant = memcpy(stage->mutant, input, size);
    stage->mutant_waits = true;
    for (size_t left = 1 + below(stage, MAX_STACKED); stage->count > 0 && left > 0; left--)
        size = put_token(stage, size, most);
    return size;
}
