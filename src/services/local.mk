pkglibexec_PROGRAMS += aafl-database aafl-project
aafl_database_SOURCES = src/services/database.c
aafl_project_SOURCES = src/services/project.c
