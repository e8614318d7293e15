# The profile names the programs by their paths, so the build tree has one of its own.
apparmordir = $(pkgdatadir)/apparmor
apparmor_DATA = apparmor/aafl
noinst_DATA = aafl.apparmor
EXTRA_DIST += apparmor/aafl.in
CLEANFILES += $(apparmor_DATA) aafl.apparmor

# Each path loses its first slash, which stands before the braces.
FILL_PROFILE = sed "s|[@]bindir@|$$bin|; s|[@]sbindir@|$$sbin|; s|[@]pkglibexecdir@|$$libexec|; s|\([{,]\)/|\1|g"

apparmor/aafl: apparmor/aafl.in directories.h
	$(AM_V_GEN)$(MKDIR_P) apparmor && bin='$(bindir)' sbin='$(sbindir)' libexec='$(pkglibexecdir)' && $(FILL_PROFILE) $< >$@

aafl.apparmor: apparmor/aafl.in Makefile
	$(AM_V_GEN)bin=$$(pwd -P) && sbin=$$bin libexec=$$bin && $(FILL_PROFILE) $< >$@
