/* The explorer's mutator for libFuzzer, which edits a script by whole calls. Its pieces follow those of helpers.c. */
#include "helpers.c" /* NOLINT(bugprone-suspicious-include) */

typedef struct FuzzText {
    const char *data;
    size_t size;
} FuzzText;

typedef struct FuzzMutator {
    size_t (*mutate)(uint8_t *data, size_t size, size_t most); /* the fuzzer's own */
    size_t call_count;
    const FuzzText *texts;
    size_t text_count;
    const FuzzText *orders; /* each has the numbers of calls that belong together */
    size_t order_count;
} FuzzMutator;

/* A payload or a script, while it is mutated. */
typedef struct FuzzDraft {
    uint8_t *data;
    size_t size, most;
} FuzzDraft;

static uint32_t fuzz_dice;

static size_t random_below(size_t limit)
{
    return limit ? next_random(&fuzz_dice) % limit : 0;
}

/* What is added must not lie behind `at` in the draft. Nothing changes if it does not fit. */
static bool edit_draft(FuzzDraft *draft, size_t at, size_t removed, const void *added, size_t count)
{
    removed = removed < draft->size - at ? removed : draft->size - at;
    if (draft->size - removed + count > draft->most)
        return false;
    memmove(draft->data + at + count, draft->data + at + removed, draft->size - at - removed);
    memmove(draft->data + at, added, count);
    draft->size += count - removed;
    return true;
}

/* Where the step of that number starts. */
static size_t find_step(const FuzzDraft *script, size_t number)
{
    size_t at = 0;
    for (; number > 0 && at < script->size; number--)
        at += 2u + script->data[at + 1];
    return at;
}

/* Makes the script whole steps, at least the target's, and counts them. */
static size_t tidy_script(FuzzDraft *script)
{
    size_t count = 0, at = 0;
    for (; at + 2 <= script->size; at += 2u + script->data[at + 1], count++)
        if (script->data[at + 1] > script->size - at - 2)
            script->data[at + 1] = (uint8_t)(script->size - at - 2);
    script->size = at;
    return count > 0 ? count : edit_draft(script, 0, 0, "\0\0", 2);
}

/* Inputs of the corpus that ran fast, to cross with and to stand in for slow ones. */
static struct fuzz_samples {
    uint8_t data[1 << 14];
    size_t size;
} fuzz_samples[32];

static FuzzDraft sample_part(bool is_script)
{
    struct fuzz_samples *sample = &fuzz_samples[random_below(FUZZ_COUNT(fuzz_samples))];
    size_t end = find_separator(sample->data, sample->size);
    size_t start = end < sample->size ? end + sizeof fuzz_separator : end;
    FuzzDraft script = {sample->data + start, sample->size - start, 0}, payload = {sample->data, end, 0};
    return is_script ? script : payload;
}

static struct fuzz_usages *usage_of(const FuzzMutator *mutator, const FuzzDraft *script, size_t at)
{
    return &fuzz_usages[at == 0 ? (size_t)FUZZ_OPENING : script->data[at] % (mutator->call_count + 1)];
}

/* One in `odds` of its arguments' bytes is not the usual one. */
static void add_step(FuzzDraft *script, size_t at, size_t call, size_t odds)
{
    uint8_t step[2 + 64] = {(uint8_t)call, 0};
    size_t length = fuzz_usages[call].bytes ? fuzz_usages[call].bytes + 1 : 8;
    for (size_t i = 0; i < length && i < sizeof step - 2; i++) {
        if (random_below(odds) == 0) {
            step[2 + i] = (uint8_t)random_below(256);
            step[1] = (uint8_t)(i + 1);
        }
    }
    edit_draft(script, at, 0, step, 2u + step[1]);
}

/* False if no call has been seen to decode. */
static bool add_decoder(const FuzzMutator *mutator, FuzzDraft *script)
{
    for (size_t tries = 0; tries < 2 * mutator->call_count; tries++) {
        size_t call = random_below(mutator->call_count);
        if (fuzz_usages[call].kinds >> FUZZ_DECODER) {
            add_step(script, script->size, call, 2 + random_below(6));
            return true;
        }
    }
    return false;
}

/* Calls in the order of one of the library's tests, or else of its header. One may be left out, or made twice. */
static void add_calls(const FuzzMutator *mutator, FuzzDraft *script)
{
    FuzzText order = {NULL, mutator->call_count};
    if (mutator->order_count > 0 && random_below(3))
        order = mutator->orders[random_below(mutator->order_count)];
    size_t start = order.data && random_below(2) ? 0 : random_below(order.size), odds = 2 + random_below(8);
    for (size_t at = start, left = 3 + random_below(order.data ? 8 : 4); at < order.size && left > 0; left--) {
        add_step(script, script->size, order.data ? (uint8_t)order.data[at] : at, odds);
        size_t manner = random_below(8);
        at += manner < 2 ? 0 : manner == 2 ? 2 : 1;
    }
    script->data[0] = (uint8_t)random_below(4);
}

/* Most often it shares a kind of object with a step that is there, or stands near that in the headers. It may go before
 * that step, to make or set up its object. */
static void add_call(const FuzzMutator *mutator, FuzzDraft *script, size_t count)
{
    size_t other = find_step(script, random_below(3) ? random_below(count) : count - 1), manner = random_below(8);
    size_t call = random_below(mutator->call_count), turn = random_below(32);
    uint32_t used = manner < 4 ? usage_of(mutator, script, other)->kinds : 0, kinds = 0;
    for (size_t left = 1 + turn % 6; used && left > 0; turn++) {
        kinds = used & 1u << turn % 32;
        left -= kinds != 0;
    }
    for (int tries = 0; kinds && !(fuzz_usages[call].kinds & kinds) && tries < 24; tries++)
        call = random_below(mutator->call_count);
    if (manner == 4 && other > 0)
        call = (script->data[other] + 4 * mutator->call_count - 4 + random_below(9)) % mutator->call_count;
    bool goes_before = random_below(3) == 0;
    if (goes_before && other == 0)
        script->data[0] = FUZZ_LAST;
    add_step(script, goes_before && other > 0 ? other : script->size, call, 1 + random_below(5));
}

static void change_argument(const FuzzMutator *mutator, FuzzDraft *script, size_t at)
{
    static const uint8_t zeros[255] = {0};
    size_t length = script->data[at + 1], used = usage_of(mutator, script, at)->bytes;
    size_t place = random_below(used > length ? used : length + 1) % 255;
    if (place >= length && !edit_draft(script, at + 2 + length, 0, zeros, place + 1 - length))
        return;
    script->data[at + 1] = (uint8_t)(place >= length ? place + 1 : length);
    uint8_t *byte = script->data + at + 2 + place;
    size_t manner = random_below(8);
    *byte = (uint8_t)(manner == 0 ? 0 : manner == 1 ? *byte + random_below(9) - 4 : random_below(256));
}

static void remove_step(FuzzDraft *script, size_t number)
{
    size_t at = find_step(script, number);
    if (at < script->size)
        edit_draft(script, at, 2u + script->data[at + 1], "", 0);
}

static void mutate_script(const FuzzMutator *mutator, FuzzDraft *script)
{
    size_t count = tidy_script(script), manner = random_below(100);
    /* The fuzzer rewards each further round of a loop, so scripts would only grow, and slow it down. */
    for (; count > 3 + random_below(24); count--)
        remove_step(script, 1 + random_below(count - 1));
    size_t at = find_step(script, random_below(3) ? random_below(count) : count - 1);
    if (manner < 36) {
        change_argument(mutator, script, at);
        if (manner < 10)
            change_argument(mutator, script, at);
    } else if (manner < 64) {
        if (manner < 58 || fuzz_output.size == 0 || !add_decoder(mutator, script))
            add_call(mutator, script, count);
        if (manner < 44)
            add_call(mutator, script, tidy_script(script));
    } else if (manner < 72) {
        script->size = manner < 69 ? find_step(script, 1) : script->size;
        add_calls(mutator, script);
    } else if (manner < 76) {
        remove_step(script, 1 + random_below(count - 1));
    } else if (manner < 77) {
        script->size = find_step(script, 1);
        add_call(mutator, script, 1);
    } else if (manner < 81 && at > 0) {
        edit_draft(script, script->size, 0, script->data + at, 2u + script->data[at + 1]);
    } else if (manner < 84 && at > 0) {
        script->data[at] =
            (uint8_t)((script->data[at] + 3 * mutator->call_count - 3 + random_below(7)) % mutator->call_count);
    } else if (manner < 86 && at > 0) {
        uint8_t loop[] = {(uint8_t)mutator->call_count, 1, (uint8_t)random_below(48)};
        edit_draft(script, at, 0, loop, sizeof loop);
    } else if (manner < 91) {
        FuzzDraft other = sample_part(true);
        size_t start = other.size >= 2 ? 2u + other.data[1] : other.size;
        if (start < other.size)
            edit_draft(script, script->size, 0, other.data + start, other.size - start);
    } else if (manner < 94) {
        script->data[0] ^= random_below(2) ? FUZZ_LAST : FUZZ_WITHOUT;
    } else {
        script->data[0] =
            (uint8_t)(FUZZ_FAILING + 4 * random_below((size_t)2 << random_below(5)) + script->data[0] % 4);
    }
}

static void add_text(const FuzzMutator *mutator, FuzzDraft *payload)
{
    FuzzText text = mutator->texts[random_below(mutator->text_count)];
    size_t manner = random_below(8), at = random_below(payload->size + 1);
    if (manner < 3) {
        edit_draft(payload, 0, manner < 2 ? payload->size : text.size, text.data, text.size);
        return;
    }
    size_t start = manner < 6 ? random_below(text.size) : 0, size = text.size - start;
    size = manner < 6 ? 1 + random_below(size < 12 ? size : 12) : size;
    edit_draft(payload, at, random_below(2) ? size : 0, text.data + start, size);
}

/* Limits of depth and length are far away for a mutation of single bytes. */
static void repeat_piece(FuzzDraft *payload)
{
    size_t end = 1 + random_below(payload->size), size = 1 + random_below(end < 6 ? end : 6);
    for (size_t rounds = 1 + random_below(random_below(4) ? 6 : 11); rounds > 0; rounds--, end += size, size *= 2)
        if (!edit_draft(payload, end, 0, payload->data + end - size, size))
            return;
}

/* libFuzzer is built without MemorySanitizer, which takes the bytes that it adds for uninitialised. */
static void mutate_bytes(const FuzzMutator *mutator, FuzzDraft *payload, size_t room)
{
    payload->size = mutator->mutate(payload->data, payload->size, room < payload->most ? room : payload->most);
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
    extern void fuzz_unpoison(const volatile void *, size_t) __asm__("__msan_unpoison");
    fuzz_unpoison(payload->data, payload->size);
#endif
#endif
}

static void mutate_payload(const FuzzMutator *mutator, FuzzDraft *payload)
{
    size_t manner = random_below(100), room = manner == 99 ? 2 * payload->size + 64 : payload->size + 8;
    if (manner < 24 && mutator->text_count > 0) {
        add_text(mutator, payload);
    } else if (manner < 28) {
        FuzzDraft other = sample_part(false);
        edit_draft(payload, 0, payload->size, other.data, other.size);
    } else if (manner < 30 && payload->size > 0) {
        repeat_piece(payload);
    } else if (manner < 34) {
        payload->size = random_below(payload->size);
    } else {
        mutate_bytes(mutator, payload, room);
    }
}

/* What the last run wrote is likely to be a valid input, with its lengths and checksums. */
static void adopt_output(const FuzzMutator *mutator, FuzzDraft *payload, FuzzDraft *script)
{
    size_t start = random_below(4) ? 0 : fuzz_output.latest, size = fuzz_output.size - start;
    edit_draft(payload, 0, payload->size, fuzz_output.data + start, size < payload->most ? size : payload->most);
    FuzzDraft other = sample_part(true);
    size_t manner = random_below(2) ? 2 : random_below(2);
    script->size = 0;
    if (manner == 1)
        edit_draft(script, 0, 0, other.data, other.size);
    if (manner == 2 && edit_draft(script, 0, 0, "\0\0", 2)) {
        script->data[0] = FUZZ_WITHOUT;
        if (!add_decoder(mutator, script))
            add_call(mutator, script, 1);
    }
}

static uint32_t digest_input(const uint8_t *data, size_t size)
{
    uint32_t digest = (uint32_t)size;
    for (size_t i = 0; i<size; i += size - i> 48 ? 1 + (size - i) / 16 : 1)
        digest = (digest ^ data[i]) * 16777619;
    return digest ^ digest >> 16;
}

static size_t microseconds_since_last_time(void)
{
    static uint64_t last;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now = (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000, passed = now - last;
    last = now;
    return passed < UINT16_MAX ? (size_t)passed : UINT16_MAX;
}

static uint32_t fuzz_last_mutant;

/*
 * libFuzzer gives each input as many runs, however long they take, so a few slow ones would get nearly all the time.
 * This notes how long each input's mutants take, and lets a slow one give up most of its turns to a fast one.
 */
static size_t share_time(uint8_t *data, size_t size, size_t most)
{
    enum { FAST_MICROSECONDS = 200 };
    static uint16_t costs[1 << 15], *parent;
    size_t cost = microseconds_since_last_time();
    if (parent)
        *parent = (uint16_t)(*parent ? (*parent + cost) / 2 : cost);
    uint32_t digest = digest_input(data, size);
    parent = digest == fuzz_last_mutant ? NULL : &costs[digest % FUZZ_COUNT(costs)];
    cost = parent ? *parent : cost;
    struct fuzz_samples *sample = &fuzz_samples[random_below(FUZZ_COUNT(fuzz_samples))];
    if (random_below(cost) >= FAST_MICROSECONDS && sample->size > 0 && sample->size <= most) {
        parent = NULL;
        memcpy(data, sample->data, sample->size);
        return sample->size;
    }
    if (parent && cost > 0 && cost <= FAST_MICROSECONDS && size <= sizeof sample->data) {
        memcpy(sample->data, data, size);
        sample->size = size;
    }
    return size;
}

/* Changes the payload or the script, each by a little, and keeps them apart. */
static size_t mutate_input(const FuzzMutator *mutator, uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static uint8_t steps[2048];
    fuzz_dice = seed;
    size = share_time(data, size, most);
    size_t end = find_separator(data, size), start = end < size ? end + sizeof fuzz_separator : size;
    if (most < 16 || most < size || size - start > sizeof steps)
        return mutator->mutate(data, size, most);
    /* A long payload gives up its end for a script. */
    size_t room = most - sizeof fuzz_separator, length = size - start < room - 1 ? size - start : room - 1;
    FuzzDraft script = {(uint8_t *)memcpy(steps, data + start, length), length,
                        room < sizeof steps ? room : sizeof steps};
    FuzzDraft payload = {data, end < room - length ? end : room - length, room - length};
    if (length > 0 && steps[0] >= FUZZ_FAILING && random_below(4))
        steps[0] %= 4;
    size_t manner = random_below(100);
    if (manner < 4 && fuzz_output.size > 0)
        adopt_output(mutator, &payload, &script);
    else if (manner < 45)
        mutate_payload(mutator, &payload);
    else
        mutate_script(mutator, &script);
    size = payload.size < room - script.size ? payload.size : room - script.size;
    if (script.size > 0 || size == 0) {
        memcpy(data + size, fuzz_separator, sizeof fuzz_separator);
        memcpy(data + size + sizeof fuzz_separator, steps, script.size);
        size += sizeof fuzz_separator + script.size;
    }
    fuzz_last_mutant = digest_input(data, size);
    return size;
}
