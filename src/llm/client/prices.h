/* What a model's tokens cost, from prices.yaml in /etc/aafl or else the shipped one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* US dollars for a million tokens. */
typedef struct {
    double input, output;
} Price;

/* A name with a date at its end, or Gemini's models/ before it, has the price of the name without, unless it has its
 * own. */
bool price_find(const char *model, Price *price, bool *found, GError **error);
/* The usage error for a ceiling on a model that has none. */
bool price_fail_missing(const char *model, GError **error);

static inline double price_of(Price price, int64_t input_tokens, int64_t output_tokens)
{
    return (price.input * (double)input_tokens + price.output * (double)output_tokens) / 1e6;
}
