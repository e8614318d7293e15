/*
 * Joins a libFuzzer or honggfuzz campaign through its corpus folder. A worker runs each input of the corpus and each
 * solution once. Those that do something new join a copy of the corpus, which poses as an instance of afl-fuzz, and
 * such a solution goes to the corpus too. One that crashes never does, since the fuzzer could not start with it there.
 */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct CorpusBridge CorpusBridge;

/* `on_change` is called when the copy has changed. */
CorpusBridge *corpus_bridge_new(const CampaignContext *context, LoopFunc on_change, void *data, GError **error);
/* Collects the fuzzer's last crashes. */
void corpus_bridge_free(CorpusBridge *bridge);

/* These two take NULL. It looks for news by itself twice a second; the first has it look now. */
void corpus_bridge_look(CorpusBridge *bridge);
/* A new build gets a new worker. */
void corpus_bridge_forget(CorpusBridge *bridge);
