/* What the parts of an exploration share: its inputs, and which new ones it keeps as solutions. */
#pragma once

#include "engine/search/agenda.h"
#include "engine/search/approach.h"
#include "engine/search/exploration_listener.h"
#include "engine/search/quick/quick_pass.h"
#include "engine/search/word_agenda.h"

typedef struct Exploration {
    Engine *engine;
    Aim *aim;           /* or NULL */
    Approach *approach; /* NULL unless the given inputs have missed a goal */
    const ExplorationListener *listener;
    Survey *survey;
    Agenda *agenda;
    WordAgenda *words;
    QuickPass *quick;          /* only in exploration_take_all() */
    unsigned edges;            /* that the work on blockers has gained */
    GPtrArray *inputs;         /* of GBytes: those given */
    GHashTable *paths;         /* GBytes -> where it is stored */
    GHashTable *varied_places; /* the branches at which a solution has been varied */
    GArray *pieces;            /* of SpliceInput: material for splicing */
    unsigned splices;          /* the pairs of pieces tried, in the order of exploration_splice_next() */
    GQueue unvaried;           /* of Solved, the next first */
    Trace *recent;             /* often the next item's too */
    GBytes *proposal;
    unsigned solutions;
    bool stopped;
} Exploration;

bool exploration_may_go_on(const Exploration *exploration);
/* Whether only the blockers at the goals count. */
bool exploration_is_confined(const Exploration *exploration);
/* Borrowed until the next call; NULL if the input cannot be traced. */
const Trace *exploration_trace_of(Exploration *exploration, GBytes *input, double seconds);

/* Puts a blocker on the agenda. `data` is the Exploration. */
void exploration_on_hit(const BlockerHit *hit, void *data);
/* Takes the path. False for an input that is known already. */
bool exploration_adopt(Exploration *exploration, const Trace *trace, char *path);
void exploration_add_piece(Exploration *exploration, GBytes *input, GBytes *parent);

/* The first event that takes the side; -1 if there is none, or no trace. */
int side_find_taking_event(const Side *side, const Trace *trace);
/* Whether the real target takes the side, as the trace did. */
bool exploration_confirms(const Exploration *exploration, const Trace *trace, const Side *side);
/* Tells the listener of a solution. Returns whether the input was new, and so is kept. */
bool exploration_announce(Exploration *exploration, const Trace *trace, const SurveyedBlocker *blocker, Rank rank,
                          const char *method, GBytes *parent);
/* Announces an input that takes a new edge. */
void exploration_keep_if_new(Exploration *exploration, const Trace *trace, const char *method);
