AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src \
	$(CORE_CFLAGS) $(DAEMON_CFLAGS) $(CURL_CFLAGS) $(ENGINE_CFLAGS) $(VEX_CFLAGS) $(CLANG_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
AM_DEFAULT_SOURCE_EXT = .c
ARFLAGS = cr
QUOTE_AS_C = sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'

bin_PROGRAMS =
sbin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
dist_pkgdata_DATA =
promptsdir = $(pkgdatadir)/prompts
dist_prompts_DATA =
BUILT_SOURCES =
EXTRA_DIST = .clang-format .clang-tidy bootstrap docs
CLEANFILES =

# What every program shares. The tracer and solver are in libengine.a, which only aafl-worker links.
noinst_LIBRARIES = libaafl.a libengine.a
libaafl_a_SOURCES =
libengine_a_SOURCES =
LDADD = libaafl.a $(CORE_LIBS) $(DAEMON_LIBS) -lm
ENGINE_LDADD = libengine.a libaafl.a $(CORE_LIBS) $(ENGINE_LIBS) $(VEX_LIBS) -lstdc++ -lm

include src/adviser/local.mk
include src/afl/local.mk
include src/arch/local.mk
include src/arena/local.mk
include src/assist/local.mk
include src/author/local.mk
include src/base/local.mk
include src/blocker/local.mk
include src/campaign/local.mk
include src/cli/local.mk
include src/config/local.mk
include src/dbkeeper/local.mk
include src/expr/local.mk
include src/finding/local.mk
include src/generate/local.mk
include src/harness/local.mk
include src/harnessd/local.mk
include src/library/local.mk
include src/model/local.mk
include src/mutator/local.mk
include src/project/local.mk
include src/reader/local.mk
include src/report/local.mk
include src/services/local.mk
include src/smith/local.mk
include src/solve/local.mk
include src/solverd/local.mk
include src/stalld/local.mk
include src/store/local.mk
include src/strategy/local.mk
include src/target/local.mk
include src/trace/local.mk
include src/worker/local.mk

include apparmor/local.mk
include man/local.mk
include systemd/local.mk
include tests/local.mk
include tests/unit/local.mk
