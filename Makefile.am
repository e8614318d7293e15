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
EXTRA_DIST = .clang-format .clang-tidy CONTRIBUTING.md bootstrap docs src/README.md
CLEANFILES =

# What every program shares. The tracer and solver are in libengine.a, which only aafl-worker links.
noinst_LIBRARIES = libaafl.a libengine.a
libaafl_a_SOURCES =
libengine_a_SOURCES =
LDADD = libaafl.a $(CORE_LIBS) $(DAEMON_LIBS) -lm
ENGINE_LDADD = libengine.a libaafl.a $(CORE_LIBS) $(ENGINE_LIBS) $(VEX_LIBS) -liberty -lm

include src/campaign/local.mk
include src/common/local.mk
include src/db/local.mk
include src/engine/local.mk
include src/findings/local.mk
include src/harness/local.mk
include src/llm/local.mk
include src/programs/local.mk
include src/report/local.mk

include apparmor/local.mk
include man/local.mk
include systemd/local.mk
include tests/local.mk
include tests/unit/local.mk
