/* A library's interface as a harness sees it: who makes, uses and frees each kind of object, and what each argument is.
 */
#pragma once

#include "common/base/json_helpers.h"
#include "common/base/lists.h"

enum base {
    BASE_OTHER,
    BASE_VOID,
    BASE_CHAR,
    BASE_BYTE,
    BASE_BOOL,
    BASE_INTEGER,
    BASE_REAL,
    BASE_ENUM,
    BASE_RECORD,
    BASE_FUNCTION,
    BASE_FILE,
    BASE_CONTAINER, /* std::string and the like */
    BASE_ISTREAM,
    BASE_OSTREAM,
};

typedef struct {
    const char *spelling;
    const char *content; /* the spelling of what it points to */
    const char *key;     /* of a record or enumeration */
    enum base base;
    int depth;  /* of pointers, references and arrays */
    int length; /* of an array */
    int size;
    bool constant, reference, array, is_signed;
    json_object *signature;
} Type;

enum role {
    ROLE_UNKNOWN,
    ROLE_FIXED,   /* always the same expression */
    ROLE_OMITTED, /* left at its default */
    ROLE_BOOL,
    ROLE_CHOICE,
    ROLE_FLAGS,
    ROLE_NUMBER,
    ROLE_REAL,
    ROLE_SIZE,  /* of its partner, or the address of its end */
    ROLE_BYTES, /* with a partner for the size, or else ended by a zero */
    ROLE_ARRAY, /* of numbers */
    ROLE_TEXTS,
    ROLE_CONTAINER,
    ROLE_PATH,
    ROLE_FILE,
    ROLE_DESCRIPTOR,
    ROLE_OUTPUT, /* a buffer to write in */
    ROLE_OUT_VALUE,
    ROLE_STRUCT, /* plain values, such as options */
    ROLE_CALLBACK,
    ROLE_OBJECT,
    ROLE_OUT_OBJECT, /* the call stores a pointer to a new one */
    ROLE_FILL,       /* the call initialises one in the caller's memory */
};

typedef struct Function Function;
typedef struct Kind Kind;

typedef struct Arg {
    const char *name, *words;
    Type type;
    json_object *facts; /* what the reader learnt */
    enum role role;
    struct Arg *partner;
    Kind *kind;
    GPtrArray *fields; /* Args of a ROLE_STRUCT, named by their paths */
    const char *fixed;
    bool is_this;
    bool is_format; /* as for printf(); it is fixed, and so are the arguments that go with it */
} Arg;

struct Kind {
    const char *key, *spelling;
    const char *label; /* an identifier */
    json_object *record;
    bool in_place;           /* it lives in the caller's memory */
    Function *destructor;    /* NULL if there is none, or if it is deleted */
    GPtrArray *releasers;    /* Functions that may turn out to be the destructor instead, the likeliest first */
    const char *jump_buffer; /* the macro that gives the jmp_buf to which its errors go; or NULL */
    bool jumps_uncaught;     /* there is such a macro, but it calls a function that the contract forbids */
    bool deleted;            /* with C++'s operator */
    GPtrArray *constructors; /* Functions, the simplest first; they need only kinds that can be made without this one */
    Function *parser;        /* the constructor that makes the most of the input's data; or NULL */
    Function *setup;         /* the function that attaches an object's input or output */
    GPtrArray *bases;        /* Kinds */
    GPtrArray *stream;       /* Args: its public fields for buffers, as in zlib's z_stream */
    GPtrArray *variants;     /* one record may serve several kinds, each with its own destructor */
};

struct Function {
    const char *id, *name, *short_name, *words, *header;
    const char *label; /* a unique identifier */
    json_object *facts;
    int node;
    GPtrArray *args; /* `this` first */
    Type result;
    Kind *made;   /* of the result */
    Arg *subject; /* the first object that it takes */
    bool is_constructor, is_method;
    bool takes_data, is_setup, is_destructor;
    bool frees, opens;    /* in itself or what it calls */
    bool is_helper;       /* the library calls it, and none of its tests or examples does */
    int reach;            /* branches in what it calls */
    GArray *reached;      /* indices of nodes, the nearest first */
    const char *unusable; /* why no generated harness can call it; or NULL */
    bool is_off_limits;   /* unusable because it is no fit target, so it does not go to the LLM either */
};

typedef struct {
    json_object *json;
    bool cxx;
    GPtrArray *functions, *kinds;
    GHashTable *by_id;
    json_object *nodes;
    Function *release_memory[2]; /* the library's own kinds of free(), the shortest name first */
    Function *initialise;        /* to be called once */
    GPtrArray *owned;            /* blocks and arrays that are freed with it */
    GPtrArray *lists;
    const char *contract_error; /* the first thing in the arena's contract that the library does not have; or NULL */
} Api;

void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

Function *api_function(const Api *api, const char *id);
/* Each kind of object that the function takes or returns. */
GPtrArray *function_kinds(const Function *function);
/* The kind of object that the function gives, as its result or through an argument; or NULL. */
Kind *function_product(const Function *function);
bool function_has_role(const Function *function, enum role role);
/* Whether the function reads data: its own arguments, or what its subject's set-up attached. */
bool function_is_fed(const Function *function);
bool function_takes_file(const Function *function);
/* How directly a function gets the input: 1 for bytes in memory, less for files and objects. */
double function_exposure(const Function *function);
/* Whether objects of its product's kind are had from this function alone, or alone with data in them. */
bool function_is_sole_source(const Function *function);
/* Whether the function does no more than add a reference to its argument. */
bool function_retains(const Function *function);
/* Whether the arena's contract says never to call it. */
bool function_is_forbidden(const Function *function);
bool kind_can_be_owned(const Kind *kind);
bool kind_serves_as(const Kind *kind, const Kind *wanted);
bool role_takes_data(enum role role);
bool type_is_bytes(const Type *type);

/* For the files of this folder. */
Type type_from_json(json_object *json);
json_object *api_record(const Api *api, const char *key);
void *api_allocate(Api *api, size_t size);
GPtrArray *api_list(Api *api);
Arg *api_arg(Api *api, const char *name, json_object *facts);
