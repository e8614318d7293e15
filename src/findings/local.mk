libaafl_a_SOURCES += \
	src/findings/fault_report.c src/findings/fault_report.h \
	src/findings/fault_signature.c src/findings/fault_signature.h \
	src/findings/finding.c src/findings/finding.h \
	src/findings/finding_announcer.c src/findings/finding_announcer.h \
	src/findings/finding_folder.c src/findings/finding_folder.h \
	src/findings/finding_replay.c src/findings/finding_replay.h \
	src/findings/findings_summary.c src/findings/findings_summary.h \
	src/findings/input_minimiser.c src/findings/input_minimiser.h \
	src/findings/pending_runs.c src/findings/pending_runs.h \
	src/findings/sarif.c src/findings/sarif.h \
	src/findings/stack_frames.c src/findings/stack_frames.h
