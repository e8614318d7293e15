unit_names = aafl@ aafl-stalld@ aafl-solverd@ aafl-attach-stalld@ aafl-attach-solverd@ aafl-harnessd@ \
	aafl-solverd aafl-database
unit_parts = systemd/bubblewrap.inc systemd/confined.inc systemd/daemon.inc systemd/needs.inc \
	systemd/fuzzing.inc systemd/own.inc systemd/sealed.inc
systemdsystemunitdir = $(prefix)/lib/systemd/system
systemdsystemunit_DATA = $(unit_names:%=systemd/%.service)
EXTRA_DIST += $(unit_names:%=systemd/%.service.in) $(unit_parts)
CLEANFILES += $(systemdsystemunit_DATA)

# A line ".include NAME" stands for systemd/NAME.inc. directories.h changes whenever the directories do.
$(systemdsystemunit_DATA): systemd/%: systemd/%.in $(unit_parts) directories.h
	$(AM_V_GEN)$(MKDIR_P) systemd && \
	$(AWK) '/^\.include / { while ((getline line <("$(srcdir)/systemd/" $$2 ".inc")) > 0) print line; next } 1' $< | \
	sed 's|[@]sbindir@|$(sbindir)|; s|[@]pkglibexecdir@|$(pkglibexecdir)|' >$@

sysusersdir = $(prefix)/lib/sysusers.d
tmpfilesdir = $(prefix)/lib/tmpfiles.d
dist_sysusers_DATA = systemd/sysusers/aafl.conf
dist_tmpfiles_DATA = systemd/tmpfiles/aafl.conf

catalogdir = $(prefix)/lib/systemd/catalog
dist_catalog_DATA = systemd/aafl.catalog

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/aafl

# The folder rpm cannot be named here: that is also a target, which needs dist.
EXTRA_DIST += debian rpm/aafl.spec
