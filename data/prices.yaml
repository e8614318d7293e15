# US dollars for a million tokens. Check them against your provider's list: a ceiling is only as true as its prices.
# Entries in /etc/aafl/prices.yaml come first. A name with a date at its end has the price of the name without.
# Cached input is counted at the full price. A model that you run yourself costs {input: 0, output: 0}.
# `default` names the provider that uses the model when none is named. From the day in `retired`, its maker no longer serves it.
#
# The names are those of openai 3.76.1, anthropic 2.25.0 and google-genai 3.12.0, which carry no prices. Prices and
# days come from the tables of litellm 1.115.1 and genai-prices 0.4.2, of December 2026.
gpt-6.3-astra: {input: 8, output: 40}
gpt-6.2-astra: {input: 8, output: 40}
gpt-6.2-sol: {input: 2, output: 10, default: openai}
gpt-6.1-sol: {input: 2, output: 10}
gpt-6.1-terra: {input: 1, output: 5}
gpt-6-astra: {input: 10, output: 50}
gpt-6-sol: {input: 2, output: 10}
gpt-6-luna: {input: 0.1, output: 0.5}
gpt-5.6-sol: {input: 5, output: 30}
gpt-5.6-terra: {input: 2, output: 12}
gpt-5.6-luna: {input: 0.2, output: 1.2}
gpt-5.5: {input: 5, output: 30}
gpt-5.4: {input: 2.5, output: 15}
gpt-5.4-mini: {input: 0.75, output: 4.5}
gpt-5.4-nano: {input: 0.2, output: 1.25, retired: 2027-04-01}
gpt-5.2: {input: 1.75, output: 14}
gpt-5.1: {input: 1.25, output: 10, retired: 2027-04-01}
gpt-5: {input: 1.25, output: 10, retired: 2026-12-11}
gpt-5-mini: {input: 0.25, output: 2, retired: 2026-12-11}
gpt-4.1: {input: 2, output: 8, retired: 2027-01-14}
gpt-4.1-mini: {input: 0.4, output: 1.6, retired: 2027-01-14}
gpt-4.1-nano: {input: 0.1, output: 0.4, retired: 2026-10-23}
gpt-4o: {input: 2.5, output: 10, retired: 2027-01-14}
gpt-4o-2024-05-13: {input: 5, output: 15, retired: 2026-10-23}
gpt-4o-mini: {input: 0.15, output: 0.6, retired: 2027-01-14}

gemini-4-carbon: {input: 4, output: 20}
gemini-4-neon: {input: 3, output: 15}
gemini-4-hydrogen: {input: 1.5, output: 7.5, default: gemini}
gemini-4-argon: {input: 4, output: 20, retired: 2026-12-15}
gemini-3.8-flash: {input: 0.75, output: 3.75}
gemini-3.7-flash: {input: 0.75, output: 3.75}
gemini-3.6-flash: {input: 0.75, output: 3.75}
gemini-3.5-flash: {input: 1.5, output: 9}
gemini-3.5-flash-lite: {input: 0.3, output: 2.5}
gemini-3.1-pro-preview: {input: 2, output: 12}
gemini-2.5-pro: {input: 1.25, output: 10, retired: 2026-12-01}
gemini-2.5-flash: {input: 0.3, output: 2.5, retired: 2026-12-01}

claude-fable-5-2: {input: 8, output: 40}
claude-fable-5-1: {input: 10, output: 50}
claude-fable-5: {input: 10, output: 50}
claude-opus-5-6: {input: 4, output: 20}
claude-opus-5-5: {input: 4, output: 20}
claude-opus-5: {input: 5, output: 25}
claude-opus-4-8: {input: 5, output: 25}
claude-opus-4-7: {input: 5, output: 25}
claude-opus-4-6: {input: 5, output: 25}
claude-opus-4-5: {input: 5, output: 25, retired: 2027-01-22}
claude-sonnet-5-6: {input: 2, output: 10, default: anthropic}
claude-sonnet-5-5: {input: 2, output: 10}
claude-sonnet-5: {input: 2, output: 10}
claude-sonnet-4-6: {input: 3, output: 15}
claude-sonnet-4-5: {input: 3, output: 15, retired: 2026-11-30}
claude-haiku-5-5: {input: 0.5, output: 2.5} # a fifth of this for a question of under 100,000 tokens
claude-haiku-4-5: {input: 1, output: 5}

# For claude-cli, these only size the reserve for a call; the command reports what it cost.
haiku: {input: 1, output: 5}
sonnet: {input: 3, output: 15, default: claude-cli}
opus: {input: 5, output: 25}
