/* What aafl-stalld and the modules that it loads into afl-fuzz agree on. */
#pragma once

#define MUTATOR_MAX_INPUT_BYTES (1 << 20)
#define MUTATOR_MAX_TOKENS 4096
#define MUTATOR_MAX_TOKEN_BYTES 40

/* The name of a solution in the peer directory; it takes a long long. */
#define PEER_FILE_FORMAT "id:%06lld,solution"

/* The environment of afl-fuzz. */
#define MUTATOR_ENV_QUEUE "AAFL_MUTATOR_QUEUE"           /* the directory of solutions */
#define MUTATOR_ENV_FIRST "AAFL_MUTATOR_FIRST"           /* the number to begin with */
#define MUTATOR_ENV_HAVOC_ONLY "AAFL_MUTATOR_HAVOC_ONLY" /* if set, solutions wait for havoc */
#define MUTATOR_ENV_DICTIONARY "AAFL_MUTATOR_DICTIONARY" /* a file that may come to exist, and grow */
#define MUTATOR_ENV_PAUSE "AAFL_MUTATOR_REST"            /* the fuzzer pauses while this file is rewritten */
/* A file that gains the line "NUMBER ENTRY" for each solution that was run. ENTRY is empty unless it was queued. */
#define MUTATOR_ENV_RECEIPTS "AAFL_MUTATOR_RECEIPTS"

#define CMPLOG_ENV_BINARY "AAFL_CMPLOG_BINARY"

/* The directory of patched libraries, and the name of a library there, made of the original's device and inode. */
#define AUDIT_ENV_LIBRARIES "AAFL_FORCED_LIBRARIES"
#define PATCHED_LIBRARY_FORMAT "%s/%jx-%jx.so"
