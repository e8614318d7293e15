libaafl_a_SOURCES += \
	src/common/base/backoff.c src/common/base/backoff.h \
	src/common/base/corpus.c src/common/base/corpus.h \
	src/common/base/duration.c src/common/base/duration.h \
	src/common/base/error.c src/common/base/error.h \
	src/common/base/files.c src/common/base/files.h \
	src/common/base/installed_paths.c src/common/base/installed_paths.h \
	src/common/base/json_helpers.c src/common/base/json_helpers.h \
	src/common/base/json_stream.c src/common/base/json_stream.h \
	src/common/base/hash.h src/common/base/lists.h \
	src/common/base/log.c src/common/base/log.h \
	src/common/base/result_folder.c src/common/base/result_folder.h \
	src/common/base/scratch.c src/common/base/scratch.h \
	src/common/base/text.c src/common/base/text.h

libaafl_a_SOURCES += \
	src/common/config/architectures.c src/common/config/architectures.h \
	src/common/config/arena_file.c src/common/config/arena_file.h \
	src/common/config/assignments.c src/common/config/assignments.h \
	src/common/config/contract_keys.c src/common/config/contract_keys.h \
	src/common/config/key_files.c src/common/config/key_files.h \
	src/common/config/library_keys.c src/common/config/library_keys.h \
	src/common/config/patch_file.c src/common/config/patch_file.h \
	src/common/config/setting_table.c src/common/config/setting_table.h \
	src/common/config/settings.c src/common/config/settings.h \
	src/common/config/yaml_document.c src/common/config/yaml_document.h

libaafl_a_SOURCES += \
	src/common/job/job.c src/common/job/job.h \
	src/common/job/job_answer.c src/common/job/job_answer.h

libaafl_a_SOURCES += \
	src/common/records/blind_spot.c src/common/records/blind_spot.h \
	src/common/records/aim_report.c src/common/records/aim_report.h \
	src/common/records/blocker.c src/common/records/blocker.h \
	src/common/records/blocker_tags.c src/common/records/blocker_tags.h \
	src/common/records/guard.c src/common/records/guard.h \
	src/common/records/template.c src/common/records/template.h \
	src/common/records/template_file.c src/common/records/template_file.h

libaafl_a_SOURCES += \
	src/common/service/daemon_main.c src/common/service/daemon_main.h \
	src/common/service/host_project.c src/common/service/host_project.h \
	src/common/service/journal.c src/common/service/journal.h \
	src/common/service/project_supervisor.c src/common/service/project_supervisor.h \
	src/common/service/systemd_service.c src/common/service/systemd_service.h \
	src/common/service/supervised_daemon.c src/common/service/supervised_daemon.h \
	src/common/service/systemd_units.c src/common/service/systemd_units.h \
	src/common/service/unit_grant.c src/common/service/unit_grant.h

libaafl_a_SOURCES += \
	src/common/spawn/child.c src/common/spawn/child.h \
	src/common/spawn/event_loop.c src/common/spawn/event_loop.h \
	src/common/spawn/harness_program.c src/common/spawn/harness_program.h \
	src/common/spawn/isolation.c src/common/spawn/isolation.h \
	src/common/spawn/line_reader.c src/common/spawn/line_reader.h \
	src/common/spawn/namespace.c src/common/spawn/namespace.h \
	src/common/spawn/resident_child.c src/common/spawn/resident_child.h \
	src/common/spawn/sandbox.c src/common/spawn/sandbox.h \
	src/common/spawn/sysctl.c src/common/spawn/sysctl.h \
	src/common/spawn/target_environment.c src/common/spawn/target_environment.h

dist_pkgdata_DATA += data/templates.json

# Checked at every run, since these may also be set on make's command line.
BUILT_SOURCES += directories.h
CLEANFILES += directories.h
src/common/base/installed_paths.$(OBJEXT): directories.h
directories.h: FORCE
	@text=$$(printf '#define AAFL_%s "%s"\n' BINDIR '$(bindir)' SBINDIR '$(sbindir)' PKGLIBEXECDIR '$(pkglibexecdir)' \
		PKGDATADIR '$(pkgdatadir)'); \
	test "$$text" = "$$(cat $@ 2>/dev/null)" || printf '%s\n' "$$text" >$@
.PHONY: FORCE
FORCE:

# Programs in a build tree find data/ through this link.
BUILT_SOURCES += shipped
CLEANFILES += shipped
shipped:
	$(AM_V_GEN)ln -sfn $(srcdir)/data $@
