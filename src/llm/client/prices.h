/* What is known of a model, from prices.yaml in /etc/aafl or else the shipped one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* US dollars for a million tokens. */
typedef struct {
    double input, output;
    char retired[sizeof "2026-12-31"]; /* the day from which its maker no longer serves it; or empty */
} Price;

/* A name with a date at its end, or Gemini's models/ before it, has the price of the name without, unless it has its
 * own. */
bool price_find(const char *model, Price *price, bool *found, GError **error);
/* The name of the model that is the provider's `default`; "default" if it has none. */
char *price_default_model(const char *provider, GError **error);
bool price_is_retired(const Price *price);

/* The usage errors for a ceiling on a model that has no price, and for a model that is retired. */
bool price_fail_missing(const char *model, GError **error);
bool price_fail_retired(const char *model, const Price *price, const char *provider, GError **error);

static inline double price_of(Price price, int64_t input_tokens, int64_t output_tokens)
{
    return (price.input * (double)input_tokens + price.output * (double)output_tokens) / 1e6;
}
