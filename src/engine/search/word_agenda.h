/* The inputs whose fields have yet to get the words that the program knows, where each candidate has to be traced. */
#pragma once

#include "engine/search/loop/concolic_engine.h"

/* Gets the trace of each candidate. Returns whether it was kept. */
typedef bool (*TrialFunc)(const Trace *trace, const char *method, void *data);

typedef struct WordAgenda WordAgenda;

WordAgenda *word_agenda_new(Engine *engine, TrialFunc func, void *data);
void word_agenda_free(WordAgenda *agenda);

/* For an input that was kept. */
void word_agenda_add(WordAgenda *agenda, const Trace *trace);
/* Whether the next trial would be of a word that no input has had yet. */
bool word_agenda_has_news(const WordAgenda *agenda);
/* Makes one trial. Returns false if there is none. */
bool word_agenda_step(WordAgenda *agenda);
