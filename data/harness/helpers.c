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
#include <unistd.h>

#define FUZZ_COUNT(array) (sizeof(array) / sizeof *(array))

/* The bytes that choose calls and their arguments. Past their end, each choice is the usual one. */
typedef struct FuzzScript {
    const uint8_t *next;
    size_t left;
} FuzzScript;

typedef struct FuzzBytes {
    char *data;
    size_t size;
} FuzzBytes;

static FuzzBytes fuzz_payload;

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
    return number >= least && number <= most ? number : usual;
}

static double take_real(FuzzScript *script)
{
    uint8_t choice = take_byte(script);
    if (choice < 192)
        return choice == 0 ? 1 : (choice - 64) / 4.0;
    uint64_t bits = choice < 224 ? take_bits(script, 2) << 48 : take_bits(script, 8);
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

static void *fuzz_allocate(size_t size)
{
    return at_end(free, calloc(size, 1)); /* NOLINT(*.UnixAPI): it may be empty */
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

static FuzzBytes take_piece(FuzzScript *script, FuzzBytes whole, size_t *position, size_t padding)
{
    uint8_t choice = take_byte(script);
    size_t start = *position < whole.size ? *position : whole.size, size = whole.size - start;
    size_t wanted = choice < 192 ? choice % 32u + 1 : (size_t)(choice - 191) << (choice % 2 ? 4 : 10);
    size = size < wanted ? size : wanted;
    *position = start + size;
    return copy_bytes(whole.data + start, size, padding);
}

/* The payload, its next piece, or a few bytes of the script. */
static FuzzBytes take_bytes(FuzzScript *script, size_t padding)
{
    uint8_t choice = take_byte(script);
    if (choice < 96)
        return copy_bytes(fuzz_payload.data, fuzz_payload.size, padding);
    if (choice < 128)
        return take_piece(script, fuzz_payload, &fuzz_payload_read, padding);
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
    size_t size, latest, read, source_size;
} fuzz_output;

static void record_output(FuzzBytes room, uint64_t size)
{
    if (size == 0 || size > room.size || size > sizeof fuzz_output.data - fuzz_output.size)
        return;
    memcpy(fuzz_output.data + fuzz_output.size, room.data, size);
    fuzz_output.latest = fuzz_output.size;
    fuzz_output.size += size;
    fuzz_output.source_size = fuzz_last_size;
}

static size_t fuzz_repeated_size;

/* For a codec: also its own output, whole or in pieces or damaged, and the payload repeated to a great length. That is
 * slow, so an input gets only so much of it. */
static FuzzBytes take_stream(FuzzScript *script, size_t padding)
{
    uint8_t choice = take_byte(script);
    FuzzBytes output = {fuzz_output.data, fuzz_output.size};
    if (choice < 96 || (choice >= 240 && fuzz_repeated_size > 150000))
        return take_bytes(script, padding);
    if (choice < 128)
        return take_piece(script, output, &fuzz_output.read, padding);
    if (choice >= 240) {
        size_t size = fuzz_payload.size == 0 ? 0 : choice < 254 ? (size_t)(choice - 239) * 100 : 66000;
        FuzzBytes bytes = {(char *)fuzz_allocate(size + padding), size};
        for (size_t done = 0, step; done < size; done += step) {
            step = done == 0 ? fuzz_payload.size : done;
            step = step < size - done ? step : size - done;
            memcpy(bytes.data + done, done == 0 ? fuzz_payload.data : bytes.data, step);
        }
        fuzz_last_size = size;
        fuzz_repeated_size += size;
        return bytes;
    }
    size_t start = choice % 2 ? fuzz_output.latest : 0;
    FuzzBytes bytes = copy_bytes(output.data + start, output.size - start, padding);
    uint64_t damage = choice < 208 ? 0 : take_bits(script, 2);
    if (damage && bytes.size > 0)
        bytes.data[(damage >> 8) % bytes.size] ^= (char)damage;
    return bytes;
}

/* A buffer to write in: ample, or close to what the data may need, but never below `least`. */
static FuzzBytes take_room(FuzzScript *script, size_t least)
{
    uint8_t choice = take_byte(script);
    size_t ample = 2 * (fuzz_last_size + fuzz_output.source_size) + 1024;
    size_t near = choice % 2 ? fuzz_last_size : fuzz_output.source_size;
    size_t size = choice < 128   ? ample
                  : choice < 160 ? (size_t)choice % 32
                  : choice < 184 ? take_byte(script)
                  : choice < 240 ? near + (choice - 184) / 2
                  : choice < 252 ? near / (choice - 238)
                                 : ample + 70000;
    size = least == 0 || size > ample + least ? size : ample + least;
    FuzzBytes room = {(char *)fuzz_allocate(size), size};
    return room;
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

/* One of the latest objects of a kind that suits a call whose other objects are `first` and `second`. If there is none,
 * `make` is asked for one. NULL if that does not help. */
static FuzzObject *pick_object(FuzzScript *script, int kind, void (*make)(int attempt), int needs, FuzzObject *first,
                               FuzzObject *second)
{
    static FuzzObject null;
    null.whole = &null;
    uint8_t choice = take_byte(script);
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
        make(attempt);
    }
}

static FuzzScript usual_script;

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
    FuzzScript script = {data + start, size - start};
    fuzz_payload.data = (char *)data;
    fuzz_payload.size = end;
    fuzz_payload_read = fuzz_last_size = 0;
    fuzz_output.size = fuzz_output.latest = fuzz_output.read = fuzz_output.source_size = 0;
    fuzz_copies = 0;
    fuzz_may_leak = false;
    fuzz_repeated_size = 0;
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

/* One choice beyond the calls repeats the rest of the script, as a streaming loop would. */
static void follow_script(FuzzScript *script, const FuzzCall *calls, size_t count)
{
    FuzzScript loop = *script;
    for (int made = 0, rounds = 0; made < 96 && (script->left > 0 || (rounds > 0 && loop.left > 0)); made++) {
        if (script->left == 0) {
            *script = loop;
            rounds--;
        }
        size_t choice = take_byte(script) % (count + 1);
        if (choice == count) {
            rounds = take_byte(script) % 48;
            loop = *script;
        } else if (calls[choice]) {
            calls[choice](script);
        }
    }
}

/* The latest first, since an object may rely on those that it was made from. */
static void end_input(void)
{
    for (; fuzz_object_count > 0; fuzz_object_count--) {
        FuzzObject *object = &fuzz_objects[fuzz_object_count - 1];
        if (object->release)
            object->release(object->pointer);
        object->pointer = NULL;
    }
    for (; fuzz_cleanup_count > 0; fuzz_cleanup_count--) {
        fuzz_cleanups[fuzz_cleanup_count - 1].run(fuzz_cleanups[fuzz_cleanup_count - 1].what);
        fuzz_cleanups[fuzz_cleanup_count - 1].what = NULL;
    }
}

/* Changes the payload or the script, each by a little, and keeps them apart. */
static size_t mutate_input(uint8_t *data, size_t size, size_t most, unsigned seed,
                           size_t (*mutate)(uint8_t *, size_t, size_t))
{
    size_t end = find_separator(data, size), tail = size - end;
    bool has_room = most >= end + sizeof fuzz_separator + 2 && most >= size;
    seed = seed * 2654435761u >> 8;
    if (!has_room)
        return mutate(data, size, most);
    if (seed % 2 == 0) {
        size_t room = seed % 64 == 0 ? 2 * end + 64 : end + 8;
        room = room < most - tail ? room : most - tail;
        memmove(data + most - tail, data + end, tail);
        end = mutate(data, end, room);
        memmove(data + end, data + most - tail, tail);
        return end + tail;
    }
    size_t start = end + sizeof fuzz_separator, length = tail ? size - start : 0;
    size_t room = length < 96 ? length + 8 : length;
    room = room < most - start ? room : most - start;
    memcpy(data + end, fuzz_separator, sizeof fuzz_separator);
    if (seed % 8 != 1 || length == room)
        return start + mutate(data + start, length, room);
    for (size_t added = 1 + seed / 8 % 6; added > 0 && length < room; added--) {
        seed = seed * 1103515245 + 12345;
        data[start + length++] = (uint8_t)(seed >> 16);
    }
    return start + length;
}
