libaafl_a_SOURCES += src/blocker/blocker.c src/blocker/blocker.h
libaafl_a_SOURCES += src/blocker/job.c src/blocker/job.h
libaafl_a_SOURCES += src/blocker/guard.c src/blocker/guard.h
libaafl_a_SOURCES += src/blocker/answer.c src/blocker/answer.h
libaafl_a_SOURCES += src/blocker/tags.c src/blocker/tags.h
libaafl_a_SOURCES += src/blocker/template.c src/blocker/template.h
libaafl_a_SOURCES += src/blocker/template_file.c src/blocker/template_file.h
dist_pkgdata_DATA += data/templates.json
