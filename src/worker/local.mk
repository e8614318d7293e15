pkglibexec_PROGRAMS += aafl-worker
aafl_worker_SOURCES = src/worker/force_job.c src/worker/main.c src/worker/marker_job.c src/worker/repair_job.c \
	src/worker/solving_job.c src/worker/survey_job.c src/worker/work.c src/worker/work.h
aafl_worker_SOURCES += src/worker/stage.c src/worker/stage.h
aafl_worker_LDADD = $(ENGINE_LDADD)
aafl_worker_SOURCES += src/worker/describe_job.c src/worker/script_job.c
aafl_worker_SOURCES += src/worker/census_job.c
