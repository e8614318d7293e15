# US dollars for a million tokens. Check them against your provider's list: a ceiling is only as true as its prices.
# Entries in /etc/aafl/prices.yaml come first. A name with a date at its end has the price of the name without.
# Cached input is counted at the full price. A model that you run yourself costs {input: 0, output: 0}.
gpt-4.1: {input: 2, output: 8}
gpt-4.1-mini: {input: 0.4, output: 1.6}
gpt-4.1-nano: {input: 0.1, output: 0.4}
gpt-4o: {input: 2.5, output: 10}
gpt-4o-2024-05-13: {input: 5, output: 15}
gpt-4o-mini: {input: 0.15, output: 0.6}
gpt-5: {input: 1.25, output: 10}
gpt-5-mini: {input: 0.25, output: 2}
gemini-2.5-pro: {input: 1.25, output: 10}
gemini-2.5-flash: {input: 0.3, output: 2.5}
claude-haiku-4-5: {input: 1, output: 5}
claude-sonnet-4-5: {input: 3, output: 15}
claude-opus-4-5: {input: 5, output: 25}

# For claude-cli, these only size the reserve for a call; the command reports what it cost.
haiku: {input: 1, output: 5}
sonnet: {input: 3, output: 15}
opus: {input: 5, output: 25}
