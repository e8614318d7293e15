/*
 * The report lists every restriction with the uncovered branches that lie behind it, which is the most that it can
 * cost. It also lists each call that no input has made with live objects. Each restriction keeps its failing input,
 * which is tried again after validation, after time slices 1, 2, 4 and so on, and when the source has changed. If that
 * input passes, the restriction is lifted.
 *
 * A confirmed finding restricts only the function that has it, and only in the running harnesses. It is not avoided if
 * that is the target, or the only source of objects that other calls need. The bundle's harness finds the bug again, so
 * its corpus leaves out the inputs that would show it.
 */
#include "harness/vet/restriction_review.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "harness/api/name_words.h"
#include "harness/api/restrictions.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/trial_build.h"

#define WITNESSES "witnesses"
#define RETRY_SECONDS 2

void restrict_rule(const Failure *failure, Rule rule, int value)
{
    HarnessJob *job = failure->job;
    int before = rule_value(job->api, job->learnt, rule);
    trial_set_rule(job, rule, value);
    g_autofree char *folder = path_join(job->directory, WITNESSES), *calls = failure_describe(failure);
    g_autofree char *witness = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, failure->experiment.input);
    json_object *restriction = restriction_add(job->learnt, rule, before);
    json_set_text(restriction, "calls", calls);
    json_set_text(restriction, "signature", failure->signature);
    json_set_flag(restriction, "for_finding", failure->is_finding);
    json_set_flag(restriction, "skip_opening", failure->experiment.skip_opening);
    json_set_text(restriction, "harness", job->harness->name);
    if (make_directory(folder, 0755, NULL) && seeds_add(folder, failure->experiment.input, NULL))
        json_set_text(restriction, "witness", witness);
}

void ascribe_restrictions(const Failure *failure)
{
    HarnessJob *job = failure->job;
    g_autoptr(GArray) rules = restricted_rules(job->api, failure->signature ? job->learnt : NULL);
    for (guint i = 0; i < rules->len; i++) {
        Rule rule = g_array_index(rules, Rule, i);
        json_each (restriction,
                   rule.type == RULE_NULL ? NULL : json_member(rule_entry(job->learnt, rule), "restrictions")) {
            if (json_flag(restriction, "for_finding") ||
                g_strcmp0(json_text(restriction, "signature"), failure->signature) != 0)
                continue;
            json_set_flag(restriction, "for_finding", true);
            /* Only a rule that has changed is passed on to the other harnesses. */
            rule_set(job->learnt, rule, rule_value(job->api, job->learnt, rule));
        }
    }
}

/* A script means nothing to another harness. */
static GBytes *witness_of(const HarnessJob *job, const json_object *restriction)
{
    if (g_strcmp0(json_text(restriction, "harness"), job->harness->name) != 0 || !json_text(restriction, "witness"))
        return NULL;
    g_autofree char *path = path_join(job->directory, WITNESSES, json_text(restriction, "witness"));
    return read_bytes(path, TRIAL_MOST_BYTES);
}

/* What avoids a finding is left aside here, or the bundle's harness would lose a restriction that it needs. */
static bool passes_without(HarnessJob *job, Rule rule, GBytes *witness)
{
    const json_object *restriction = restriction_of(job->learnt, rule);
    g_autoptr(json_object) lifted = rules_for_bundle(job->api, job->learnt);
    if (!lifted)
        json_object_deep_copy(job->learnt, &lifted, NULL);
    rule_set(lifted, rule, (int)json_integer(restriction, "before"));
    trial_use_rules(job, lifted);
    TrialReply reply;
    Experiment experiment = {.input = witness, .skip_opening = json_flag(restriction, "skip_opening")};
    g_autofree char *calls = NULL;
    if (trial_run(job, &experiment, &reply))
        calls = failure_describe(&(Failure){.job = job, .reply = reply});
    /* It proves nothing if another restriction has kept a call from being made. */
    bool is_whole = calls != NULL;
    each_of (Function, function, calls ? job->design->functions : NULL)
        is_whole &= !find_word(json_text(restriction, "calls"), function->name) || find_word(calls, function->name) ||
                    (function != rule.function && rule_value(job->api, lifted, (Rule){function, NULL, RULE_DROPPED}));
    return is_whole;
}

bool retry_restrictions(HarnessJob *job, GError **error)
{
    /* Rules settle early, so the pauses double. A harness is unmeasured also after its source has changed. */
    int64_t slices = job->harness->slices;
    bool is_due = job->design && (!job->harness->hits || (!job->trial && (slices & (slices - 1)) == 0));
    g_autoptr(GArray) rules = restricted_rules(job->api, is_due ? job->learnt : NULL);
    double deadline = MIN(seconds_now() + RETRY_SECONDS, job->deadline);
    for (guint i = 0; i < rules->len && seconds_now() < deadline; i++) {
        Rule rule = g_array_index(rules, Rule, i);
        g_autoptr(GBytes) witness = witness_of(job, restriction_of(job->learnt, rule));
        if (!witness)
            continue;
        if (!trial_prepare(job, error))
            return false;
        json_object *entry = rule_entry(job->learnt, rule);
        json_set_integer(entry, "tries", json_integer(entry, "tries") + 1);
        if (!passes_without(job, rule, witness))
            continue;
        g_autofree char *lifted = rule_describe(rule, restriction_lift(job->learnt, rule));
        log_debug("learnt that, after all, %s", lifted);
        if (rule.type == RULE_DROPPED)
            json_object_object_del(record_map(&job->harness->left_out), rule.function->id);
    }
    if (job->trial && rules->len > 0)
        trial_use_rules(job, job->learnt);
    return true;
}
