/*
 * What generated harnesses share. Blank lines part the pieces; a harness gets those that it names, in this order. The
 * first line of a piece that starts in the first column, and is no comment, gives it its name. It is both C and C++.
 */
#define _GNU_SOURCE 1
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FUZZ_COUNT(array) (sizeof(array) / sizeof *(array))

/* The bytes that choose calls and their arguments. Past their end, each choice is the usual one. */
typedef struct FuzzScript {
    const uint8_t *next;
    size_t left;
    size_t taken; /* also past the end */
    int failing;  /* the number of the allocation that fails in the last step; 0 for none */
} FuzzScript;

typedef struct FuzzBytes {
    char *data;
    size_t size;
} FuzzBytes;

static FuzzBytes fuzz_payload;

enum fuzz_marks {
    FUZZ_OPENING = 255,
    FUZZ_LAST = 1,
    FUZZ_WITHOUT = 2,
    FUZZ_FAILING = 128,
    FUZZ_CODEC = 30,
    FUZZ_DECODER = 31
};

static int fuzz_call; /* its place in the table, or FUZZ_OPENING */

/* What each call has been seen to take. It guides the mutator, and changes no run. */
static struct fuzz_usages {
    uint32_t kinds;
    size_t bytes;
} fuzz_usages[256];

static void note_kind(int kind)
{
    fuzz_usages[fuzz_call].kinds |= 1u << kind % 32;
}

static const uint8_t fuzz_separator[] = {0xA5, 0x5A, 0xC3};

/* Where the last separator starts; the size if there is none. */
static size_t find_separator(const uint8_t *data, size_t size)
{
    for (size_t end = size; end >= sizeof fuzz_separator; end--)
        if (data[end - 1] == fuzz_separator[2] && data[end - 2] == fuzz_separator[1] &&
            data[end - 3] == fuzz_separator[0])
            return end - sizeof fuzz_separator;
    return size;
}

static uint8_t take_byte(FuzzScript *script)
{
    script->taken++;
    if (script->left == 0)
        return 0;
    script->left--;
    return *script->next++;
}

static uint64_t take_bits(FuzzScript *script, int bytes)
{
    uint64_t bits = 0;
    for (int i = 0; i < bytes; i++)
        bits |= (uint64_t)take_byte(script) << 8 * i;
    return bits;
}

/* Mostly small. */
static int64_t take_number(FuzzScript *script, int64_t usual, int64_t least, int64_t most)
{
    uint8_t choice = take_byte(script);
    int64_t number = choice == 0    ? usual
                     : choice < 80  ? choice % 4
                     : choice < 176 ? choice % 16
                     : choice < 192 ? 175 - choice
                     : choice < 224 ? take_byte(script)
                     : choice < 244 ? (int64_t)take_bits(script, 2)
                     : choice < 248 ? INT64_MAX >> choice % 2 * 32
                     : choice < 252 ? INT64_MIN / ((int64_t)1 << choice % 2 * 32)
                                    : (int64_t)take_bits(script, 8);
    /* A test may have passed a negative number only to see it refused. */
    return number >= least && number <= most ? number : usual < 0 && least >= 0 ? least : usual;
}

/* The same, or one of the numbers that the library's own code uses here. The first is the usual one. */
static int64_t take_known(FuzzScript *script, const int64_t *known, size_t count, int64_t least, int64_t most)
{
    uint8_t choice = take_byte(script);
    int64_t number = choice < 128 ? known[choice % count] : take_number(script, known[0], least, most);
    return number >= least && number <= most ? number : known[0] < 0 && least >= 0 ? least : known[0];
}

static double take_real(FuzzScript *script)
{
    static const double limits[] = {0, 1e-300, 0.1, 3e9, 1e19, 1e30, 1e300, __builtin_inf()};
    uint8_t choice = take_byte(script);
    if (choice < 128)
        return choice == 0 ? 1 : (choice - 64) / 4.0;
    if (choice < 208)
        return choice >= 200 ? __builtin_nan("") : choice % 2 ? -limits[choice / 2 % 8] : limits[choice / 2 % 8];
    uint64_t bits = choice < 232 ? take_bits(script, 2) << 48 : take_bits(script, 8);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static uint64_t take_flags(FuzzScript *script, const uint64_t *flags, size_t count)
{
    uint64_t chosen = take_bits(script, count > 8 ? 2 : 1), value = 0;
    for (size_t i = 0; i < count; i++)
        value |= chosen >> i & 1 ? flags[i] : 0;
    return value;
}

static bool take_null(FuzzScript *script)
{
    return take_byte(script) >= 248;
}

static struct fuzz_cleanups {
    void (*run)(void *);
    void *what;
} fuzz_cleanups[8192];
static size_t fuzz_cleanup_count;

/* Buffers and files outlive every object, since the library may keep pointers to them. */
static void *at_end(void (*run)(void *), void *what)
{
    if (fuzz_cleanup_count < FUZZ_COUNT(fuzz_cleanups)) {
        fuzz_cleanups[fuzz_cleanup_count].run = run;
        fuzz_cleanups[fuzz_cleanup_count++].what = what;
    }
    return what;
}

static volatile int fuzz_allocations_left; /* until one fails; 0 if none does */
static volatile bool fuzz_has_starved;
/* These stand before AddressSanitizer's functions. The C library always gets its memory, since the fuzzer needs it to
 * save an input that crashes. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
extern const char fuzz_code_start[] __asm__("__executable_start"), fuzz_code_end[] __asm__("_etext");
#define FUZZ_ALLOCATOR(name, parameters, arguments)                                                                    \
    void *fuzz_real_##name parameters __asm__("__interceptor_" #name);                                                 \
    void *fuzz_own_##name parameters __asm__(#name);                                                                   \
    __attribute__((no_sanitize("address"))) void *fuzz_own_##name parameters                                           \
    {                                                                                                                  \
        const char *caller = (const char *)__builtin_return_address(0);                                                \
        if (fuzz_allocations_left > 0 && caller >= fuzz_code_start && caller < fuzz_code_end &&                        \
            (fuzz_allocations_left = fuzz_allocations_left - 1) == 0) {                                                \
            fuzz_has_starved = true;                                                                                   \
            return NULL;                                                                                               \
        }                                                                                                              \
        return fuzz_real_##name arguments;                                                                             \
    }
FUZZ_ALLOCATOR(malloc, (size_t size), (size))
FUZZ_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
FUZZ_ALLOCATOR(realloc, (void *block, size_t size), (block, size))
FUZZ_ALLOCATOR(strdup, (const char *text), (text))
#endif
#endif

static void *fuzz_allocate(size_t size)
{
    int left = fuzz_allocations_left; /* A callback may come here in the middle of a call. */
    fuzz_allocations_left = 0;
    void *block = calloc(size, 1); /* NOLINT(*.UnixAPI): it may be empty */
    fuzz_allocations_left = left;
    return at_end(free, block);
}

static size_t fuzz_last_size;

/* In a block of its own, so that the sanitizer sees any access past its end. Zeros pad it. */
static FuzzBytes copy_bytes(const char *data, size_t size, size_t padding)
{
    FuzzBytes copy = {(char *)fuzz_allocate(size + padding), size};
    if (size > 0)
        memcpy(copy.data, data, size);
    fuzz_last_size = size;
    return copy;
}

static size_t fuzz_payload_read;

static size_t take_length(FuzzScript *script)
{
    uint8_t choice = take_byte(script);
    return choice < 192 ? choice % 32u + 1 : (size_t)(choice - 191) << (choice % 2 ? 4 : 10);
}

static FuzzBytes take_piece(FuzzScript *script, FuzzBytes whole, size_t *position, size_t padding)
{
    size_t start = *position < whole.size ? *position : whole.size, size = whole.size - start;
    size_t wanted = take_length(script);
    size = size < wanted ? size : wanted;
    *position = start + size;
    return copy_bytes(whole.data + start, size, padding);
}

/* Code that reads by words has other paths for a text at an odd address. */
static FuzzBytes misalign(FuzzBytes text, size_t offset)
{
    FuzzBytes moved = {(char *)fuzz_allocate(offset + text.size + 1) + offset, text.size};
    memcpy(moved.data, text.data, text.size);
    return moved;
}

/* The payload, its next piece, or a few bytes of the script. */
static FuzzBytes take_bytes(FuzzScript *script, size_t padding)
{
    uint8_t choice = take_byte(script);
    if (choice < 144) {
        FuzzBytes bytes = choice < 80 ? copy_bytes(fuzz_payload.data, fuzz_payload.size, padding)
                                      : take_piece(script, fuzz_payload, &fuzz_payload_read, padding);
        return padding == 1 && choice >= 64 && choice < 120 ? misalign(bytes, choice % 2 + 1) : bytes;
    }
    size_t size = choice < 224 ? choice % 4 : choice % 32;
    size = size < script->left ? size : script->left;
    FuzzBytes bytes = copy_bytes((const char *)script->next, size, padding);
    for (size_t i = 0; i < size; i++)
        take_byte(script);
    return bytes;
}

/* The same, or one of the texts that the library's own tests use here. */
static FuzzBytes take_text(FuzzScript *script, const char *const *known, size_t count, size_t padding)
{
    uint8_t choice = take_byte(script);
    const char *text = known[choice % count];
    return choice < 128 ? take_bytes(script, padding) : copy_bytes(text, strlen(text), padding);
}

/* All that the library has written into buffers. */
static struct fuzz_output {
    char data[1 << 18];
    size_t size, latest, source_size;
    FuzzBytes written, spare; /* the two parts of a codec's latest buffer */
} fuzz_output;

static void record_output(FuzzBytes room, uint64_t size)
{
    if (size == 0 || size > room.size || size > sizeof fuzz_output.data - fuzz_output.size)
        return;
    note_kind(FUZZ_CODEC);
    memcpy(fuzz_output.data + fuzz_output.size, room.data, size);
    fuzz_output.latest = fuzz_output.size;
    fuzz_output.size += size;
    fuzz_output.source_size = fuzz_last_size;
}

/* A codec may refer to what it wrote before, and takes other paths if that adjoins its next buffer. */
static void record_coded(FuzzBytes room, uint64_t size)
{
    record_output(room, size);
    if (size == 0 || size > room.size)
        return;
    FuzzBytes written = {room.data, (size_t)size}, spare = {room.data + size, room.size - (size_t)size};
    fuzz_output.written = written;
    fuzz_output.spare = spare;
}

static FuzzBytes fuzz_unread;

/* The library has read only so much, and a later call may get the rest. */
static void leave_unread(FuzzBytes bytes, uint64_t read)
{
    if (read > bytes.size)
        return;
    size_t behind = fuzz_unread.data == bytes.data + bytes.size ? fuzz_unread.size : 0;
    fuzz_unread.data = bytes.data + read;
    fuzz_unread.size = bytes.size - (size_t)read + behind;
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return (uint32_t)((*state ^ *state >> 15) * (uint64_t)0x2C1B3C6D >> 12) >> 4;
}

static size_t fuzz_stretched_size;

/* The payload at a great length. With `variety`, noise and pieces from further back are mixed in. */
static FuzzBytes stretch_payload(size_t size, uint32_t variety, size_t padding)
{
    FuzzBytes bytes = {(char *)fuzz_allocate(size + padding), size};
    size_t done = fuzz_payload.size < size ? fuzz_payload.size : size, longest = (size_t)8 << variety % 4 * 2;
    memcpy(bytes.data, done ? fuzz_payload.data : "", done);
    for (uint32_t state = variety, noise = variety / 4 % 8; done < size && (done > 0 || variety);) {
        size_t step = variety ? 1 + next_random(&state) % longest : done;
        step = step < size - done ? step : size - done;
        if (done == 0 || next_random(&state) % 7 < noise) {
            for (size_t i = 0; i < step; i++)
                bytes.data[done + i] =
                    (char)(next_random(&state) >> variety / 32 % 4 * 8 % 28 & 255 >> variety / 128 * 5);
        } else {
            size_t from = variety ? next_random(&state) % done : 0;
            step = step < done - from ? step : done - from;
            memcpy(bytes.data + done, bytes.data + from, step);
        }
        done += step;
    }
    fuzz_last_size = size;
    fuzz_stretched_size += size;
    return bytes;
}

/* For a codec: also its own output, whole or damaged, what it has left unread, and the payload at a great length. That
 * is slow, so an input gets only so much of it. */
static FuzzBytes take_source(FuzzScript *script, size_t padding, bool decodes)
{
    uint8_t choice = take_byte(script);
    note_kind(decodes ? FUZZ_DECODER : FUZZ_CODEC);
    if (choice == 0 && decodes && fuzz_output.size > 0)
        return copy_bytes(fuzz_output.data, fuzz_output.size, padding);
    if (choice < 48 || (choice >= 216 && fuzz_stretched_size > 150000))
        return take_bytes(script, padding);
    if (choice >= 216)
        return stretch_payload(choice < 248 ? (size_t)(choice - 215) * 100 : (size_t)(choice - 247) * 17000,
                               take_byte(script), padding);
    if (choice < 120) {
        FuzzBytes known = choice < 104 ? fuzz_unread : fuzz_output.written;
        if (!known.data)
            known = fuzz_output.size > 0 ? copy_bytes(fuzz_output.data, fuzz_output.size, 0)
                                         : copy_bytes(fuzz_payload.data, fuzz_payload.size, 0);
        if (choice < 104)
            leave_unread(known, known.size);
        fuzz_last_size = known.size;
        return padding ? copy_bytes(known.data, known.size, padding) : known;
    }
    size_t start = choice % 2 ? fuzz_output.latest : 0;
    FuzzBytes bytes = copy_bytes(fuzz_output.data + start, fuzz_output.size - start, padding);
    uint64_t damage = choice < 192 ? 0 : take_bits(script, 2);
    if (damage && bytes.size > 0)
        bytes.data[(damage >> 8) % bytes.size] ^= (char)damage;
    return bytes;
}

/* All of that, or only its start. A call that decodes gets the library's output as a rule, if there is any. */
static FuzzBytes take_stream(FuzzScript *script, size_t padding, bool decodes)
{
    bool is_cut = take_byte(script) >= 160;
    size_t length = take_length(script);
    FuzzBytes bytes = take_source(script, padding, decodes);
    if (is_cut && !padding && length < bytes.size) {
        leave_unread(bytes, length);
        bytes.size = length;
    }
    return bytes;
}

/* A buffer to write in: ample, close to what the data may need, or what the last one has to spare. It is never below
 * `least`. */
static FuzzBytes take_room(FuzzScript *script, size_t least)
{
    uint8_t choice = take_byte(script);
    size_t ample = 2 * (fuzz_last_size + fuzz_output.source_size) + 1024;
    size_t near = choice % 2 ? fuzz_last_size : fuzz_output.source_size;
    size_t size = choice < 96    ? ample
                  : choice < 144 ? (size_t)choice % 24
                  : choice < 168 ? take_byte(script)
                  : choice < 208 ? near + (choice - 168) / 2
                  : choice < 232 ? near / ((choice - 204) / 2)
                  : choice < 254 ? ample + 70000
                                 : ample + 270000;
    FuzzBytes room = fuzz_output.spare;
    if (choice >= 56 && choice < 96 && least == 0 && room.size > 0) {
        fuzz_output.spare.size = 0;
        return room;
    }
    room.size = least == 0 || size > ample + least ? size : ample + least;
    room.data = (char *)fuzz_allocate(room.size);
    return room;
}

/* The two buffers of a structure that a codec works through, call by call. */
typedef struct FuzzFlow {
    FuzzBytes input, room;
    size_t read, portion, offered;
    int rounds;
} FuzzFlow;

static FuzzFlow take_flow(FuzzScript *script, FuzzBytes input, FuzzBytes room)
{
    uint8_t choice = take_byte(script);
    FuzzFlow flow = {input, room, 0, choice < 128 ? input.size : (size_t)1 << choice % 8 * (choice % 8) / 6, 0, 0};
    return flow;
}

static size_t offer_input(FuzzFlow *flow)
{
    size_t left = flow->input.size - flow->read;
    return flow->offered = left < flow->portion ? left : flow->portion;
}

/* Whether another call may get further, after one that has left so much of each buffer. */
static bool flow_goes_on(FuzzFlow *flow, size_t unread, size_t unwritten)
{
    if (unread > flow->offered || unwritten > flow->room.size)
        return false;
    flow->read += flow->offered - unread;
    record_output(flow->room, flow->room.size - unwritten);
    if (flow->read > 0)
        leave_unread(flow->input, flow->read);
    bool has_moved = unread < flow->offered || unwritten < flow->room.size;
    return has_moved && (unwritten == 0 || flow->read < flow->input.size) && ++flow->rounds < 128;
}

static const char **take_texts(FuzzScript *script, size_t *count)
{
    *count = take_byte(script) % 5;
    const char **texts = (const char **)fuzz_allocate((*count + 1) * sizeof *texts);
    for (size_t i = 0; i < *count; i++)
        texts[i] = take_bytes(script, 1).data;
    return texts;
}

static void close_descriptor(void *descriptor)
{
    close((int)(intptr_t)descriptor);
}

static int descriptor_holding(FuzzBytes content)
{
    int descriptor = memfd_create("fuzz", 0);
    if (descriptor < 0 || pwrite(descriptor, content.data, content.size, 0) < 0)
        abort();
    return descriptor;
}

static int take_descriptor(FuzzScript *script)
{
    int descriptor = descriptor_holding(take_bytes(script, 0));
    at_end(close_descriptor, (void *)(intptr_t)descriptor);
    return descriptor;
}

static char *take_path(FuzzScript *script)
{
    char *path = (char *)fuzz_allocate(32);
    snprintf(path, 32, "/proc/self/fd/%d", take_descriptor(script));
    return path;
}

static void close_file(void *file)
{
    fclose((FILE *)file);
}

static FILE *take_file(FuzzScript *script)
{
    return (FILE *)at_end(close_file, fdopen(descriptor_holding(take_bytes(script, 0)), "r+b"));
}

/* For a callback that reads. */
static size_t read_payload(void *buffer, size_t wanted)
{
    size_t left = fuzz_payload.size - fuzz_payload_read, size = wanted < left ? wanted : left;
    if (size > 0)
        memcpy(buffer, fuzz_payload.data + fuzz_payload_read, size);
    fuzz_payload_read += size;
    return size;
}

/* For a callback that tells where the next bytes are. */
static size_t lend_payload(void *pointer)
{
    size_t left = fuzz_payload.size - fuzz_payload_read, size = left < 64 ? left : 64;
    char *piece = (char *)memcpy(fuzz_allocate(size), fuzz_payload.data + fuzz_payload_read, size);
    memcpy(pointer, &piece, sizeof piece);
    fuzz_payload_read += size;
    return size;
}

/* These two go around a call that must cope with a failed allocation. After one, objects are only released. */
static void limit_allocations(const FuzzScript *script)
{
    fuzz_allocations_left = fuzz_has_starved ? 0 : script->failing;
}

static void allow_allocations(void)
{
    fuzz_allocations_left = 0;
}

/* What a callback returns: the usual answer for a while, and then the script's. */
typedef struct FuzzAnswer {
    int64_t usual, later;
    int delay;
} FuzzAnswer;

static FuzzAnswer take_answer(FuzzScript *script, const int64_t *answers, size_t count)
{
    int64_t later = answers[take_byte(script) % count];
    uint8_t delay = take_byte(script);
    FuzzAnswer answer = {answers[0], later, delay < 96 ? 0 : delay % 8};
    return answer;
}

static int64_t give_answer(FuzzAnswer *answer)
{
    answer->delay -= answer->delay >= 0;
    return answer->delay >= 0 ? answer->usual : answer->later;
}

typedef struct FuzzObject {
    void *pointer;
    void (*release)(void *);   /* NULL for one that is only borrowed */
    struct FuzzObject *parent; /* what it was borrowed from */
    struct FuzzObject *whole;  /* itself, unless it is another seen as a base class */
    int kind;
    bool is_view; /* it is owned, but may point into what it was made from */
    bool read_only, prepared, gone;
} FuzzObject;
static FuzzObject fuzz_objects[512];
static size_t fuzz_object_count;

static FuzzObject *keep_object(const void *pointer, int kind, void (*release)(void *), FuzzObject *parent)
{
    if (pointer && release && fuzz_object_count == FUZZ_COUNT(fuzz_objects))
        release((void *)pointer);
    if (!pointer || fuzz_object_count == FUZZ_COUNT(fuzz_objects))
        return NULL;
    note_kind(kind % FUZZ_CODEC);
    FuzzObject *object = &fuzz_objects[fuzz_object_count++];
    memset(object, 0, sizeof *object);
    object->pointer = (void *)pointer;
    object->kind = kind;
    object->whole = object;
    object->release = release;
    object->parent = release ? NULL : parent;
    object->is_view = release && parent;
    return object;
}

static void *latest_object(int kind)
{
    for (size_t i = fuzz_object_count; i > 0; i--)
        if (fuzz_objects[i - 1].kind == kind && fuzz_objects[i - 1].release)
            return fuzz_objects[i - 1].pointer;
    return NULL;
}

static FuzzObject *read_only(FuzzObject *object)
{
    if (object)
        object->read_only = true;
    return object;
}

static void keep_base(const void *pointer, int kind, FuzzObject *object)
{
    FuzzObject *base = object ? keep_object(pointer, kind, NULL, object) : NULL;
    if (base) {
        base->whole = object;
        base->read_only = object->read_only;
    }
}

static FuzzObject *owner_of(FuzzObject *object)
{
    while (object && object->parent)
        object = object->parent;
    return object;
}

static bool is_usable(const FuzzObject *object)
{
    return object && !object->gone && !object->whole->gone;
}

/* After a call that may have freed parts of objects. */
static void forget_borrowed(const FuzzObject *spared)
{
    spared = spared ? spared->whole : NULL;
    for (size_t i = 0; i < fuzz_object_count; i++)
        fuzz_objects[i].gone |= (!fuzz_objects[i].release || fuzz_objects[i].is_view) &&
                                fuzz_objects[i].whole == &fuzz_objects[i] && &fuzz_objects[i] != spared;
}

/* It may only be released from now on. */
static void retire_object(FuzzObject *object)
{
    object->whole->gone = object->pointer != NULL;
}

/* The library has taken it over. */
static void give_away(FuzzObject *object)
{
    retire_object(object);
    object->whole->release = NULL;
}

enum fuzz_needs {
    PICK_ANY = 0,
    PICK_OR_NULL = 1,
    PICK_WRITABLE = 2,
    PICK_OWNED = 4,
    PICK_PREPARED = 8,
    PICK_PART = 16
};

static bool object_fits(FuzzObject *object, int needs, FuzzObject *first, FuzzObject *second)
{
    FuzzObject *whole = object->whole;
    if (!is_usable(object) || (needs & PICK_WRITABLE && object->read_only) ||
        (needs & PICK_PREPARED && !object->prepared))
        return false;
    if (needs & PICK_PART)
        return first && whole->parent == first && object != second;
    if (needs & PICK_OWNED)
        return whole->release && whole != owner_of(first) && whole != owner_of(second);
    if (!(needs & PICK_WRITABLE) || !first || first->kind != object->kind)
        return !(needs & PICK_WRITABLE) || object != second;
    /* Linking an object into a younger one, into a part, or into one of its own parts may close a loop. */
    for (FuzzObject *above = first; above; above = above->parent)
        if (above == whole)
            return false;
    return object != second && owner_of(object) >= owner_of(first) && (!whole->release || first->whole->release);
}

/* For the calls that make an object which another one needs. */
static FuzzScript making_script;

/* They get what follows the arguments of that call, which leaves a byte for each of two more objects. */
static void make_object(FuzzScript *script, void (*make)(int attempt), int attempt)
{
    if (script == &making_script) {
        make(attempt);
        return;
    }
    size_t skipped = script->left < 2 ? script->left : 2;
    FuzzScript rest = {script->next + skipped, script->left - skipped, 2, 0};
    making_script = rest;
    make(attempt);
    script->taken += making_script.taken;
}

/* One of the latest objects of a kind that suits a call whose other objects are `first` and `second`. If there is none,
 * `make` is asked for one. NULL if that does not help. */
static FuzzObject *pick_object(FuzzScript *script, int kind, void (*make)(int attempt), int needs, FuzzObject *first,
                               FuzzObject *second)
{
    static FuzzObject null;
    null.whole = &null;
    uint8_t choice = take_byte(script);
    note_kind(kind % FUZZ_CODEC);
    if (fuzz_has_starved)
        return NULL;
    if (choice >= 248 && needs & PICK_OR_NULL)
        return &null;
    for (int attempt = 0;; attempt++) {
        FuzzObject *found = NULL;
        int skip = choice < 96 ? 0 : choice % 8;
        for (size_t i = fuzz_object_count; i > 0 && (!found || skip >= 0); i--) {
            if (fuzz_objects[i - 1].kind == kind && object_fits(&fuzz_objects[i - 1], needs, first, second)) {
                found = &fuzz_objects[i - 1];
                skip--;
            }
        }
        if (found || attempt == 4 || needs & PICK_PART)
            return found;
        make_object(script, make, (attempt + choice / 8) % 4);
    }
}

static int fuzz_copies;

/* Copying an object into itself again and again would take all memory. */
static bool may_copy(void)
{
    return fuzz_copies++ < 4;
}

static bool fuzz_may_leak;

static void check_leaks(void *again)
{
    extern void fuzz_lsan_enable(void) __asm__("__lsan_enable") __attribute__((weak));
    extern void fuzz_lsan_disable(void) __asm__("__lsan_disable") __attribute__((weak));
    if (fuzz_lsan_enable)
        (again ? fuzz_lsan_enable : fuzz_lsan_disable)();
}

/* Before a call that is known to leak. What the rest of this input allocates is not checked. */
static void allow_leaks(void)
{
    if (!fuzz_may_leak) {
        check_leaks(NULL);
        at_end(check_leaks, &fuzz_may_leak);
    }
    fuzz_may_leak = true;
}

/* An input is a payload, which may be followed by the separator and a script. */
static FuzzScript begin_input(const uint8_t *data, size_t size)
{
    size_t end = find_separator(data, size), start = end < size ? end + sizeof fuzz_separator : size;
    FuzzScript script = {data + start, size - start, 0, 0};
    fuzz_payload.data = (char *)data;
    fuzz_payload.size = end;
    fuzz_payload_read = fuzz_last_size = 0;
    fuzz_output.size = fuzz_output.latest = fuzz_output.source_size = 0;
    FuzzBytes none = {NULL, 0};
    fuzz_unread = fuzz_output.written = fuzz_output.spare = none;
    fuzz_copies = 0;
    fuzz_may_leak = fuzz_has_starved = false;
    fuzz_stretched_size = 0;
    return script;
}

typedef bool (*FuzzCall)(FuzzScript *script);

/* Calls one, and then the other if there is one, with the same choices until either fails. */
static void relay(FuzzScript *script, FuzzCall produce, FuzzCall consume)
{
    FuzzScript start = *script;
    for (int round = 0; produce(script) && (!consume || consume(script)) && round < 64; round++)
        *script = start;
}

/* A step is a byte that chooses, a byte for the length of its arguments, and those. */
static FuzzScript take_step(FuzzScript *script, uint8_t *choice)
{
    *choice = take_byte(script);
    size_t length = take_byte(script);
    FuzzScript step = {script->next, length < script->left ? length : script->left, 0, 0};
    script->next += step.left;
    script->left -= step.left;
    return step;
}

static void make_call(int number, FuzzCall call, FuzzScript step, int failing)
{
    fuzz_call = number;
    step.failing = failing;
    call(&step);
    fuzz_usages[number].bytes = step.taken;
}

/*
 * The first step has the target's arguments, and its choice has flags. With FUZZ_LAST the target follows the other
 * calls, so that options can be set for it, and with FUZZ_WITHOUT it is left out. FUZZ_FAILING makes an allocation
 * fail, whose number is in the bits between. Each other step chooses a call. One choice beyond the calls repeats the
 * rest of the script, as a streaming loop would.
 */
static void follow_script(FuzzScript *script, FuzzCall target, const FuzzCall *calls, size_t count)
{
    uint8_t manner, choice;
    FuzzScript opening = take_step(script, &manner), loop = *script;
    int failing = manner & FUZZ_FAILING ? (manner - FUZZ_FAILING) / 4 + 1 : 0;
    bool is_target_last = (manner & FUZZ_LAST && !(manner & FUZZ_WITHOUT)) || script->left < 2;
    if (!is_target_last && !(manner & FUZZ_WITHOUT))
        make_call(FUZZ_OPENING, target, opening, 0);
    for (int made = 0, rounds = 0; made < 96 && (script->left >= 2 || (rounds > 0 && loop.left >= 2)); made++) {
        if (script->left < 2) {
            *script = loop;
            rounds--;
        }
        FuzzScript step = take_step(script, &choice);
        size_t number = choice % (count + 1);
        if (number == count) {
            rounds = take_byte(&step) % 48;
            loop = *script;
        } else if (calls[number]) {
            make_call((int)number, calls[number], step, is_target_last || script->left >= 2 || rounds ? 0 : failing);
        }
    }
    if (is_target_last)
        make_call(FUZZ_OPENING, target, opening, failing);
}

/* The latest first, since an object may rely on those that it was made from. */
static void end_input(void)
{
    allow_allocations();
    for (; fuzz_object_count > 0; fuzz_object_count--) {
        FuzzObject *object = &fuzz_objects[fuzz_object_count - 1];
        if (object->release && object->pointer)
            object->release(object->pointer);
        object->pointer = NULL;
    }
    for (; fuzz_cleanup_count > 0; fuzz_cleanup_count--) {
        fuzz_cleanups[fuzz_cleanup_count - 1].run(fuzz_cleanups[fuzz_cleanup_count - 1].what);
        fuzz_cleanups[fuzz_cleanup_count - 1].what = NULL;
    }
}
