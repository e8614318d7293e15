# Only a program that calls client.c needs $(CURL_LIBS).
libaafl_a_SOURCES += \
	src/model/answer.c src/model/answer.h \
	src/model/anthropic.c src/model/gemini.c src/model/openai.c src/model/provider.h \
	src/model/choice.c src/model/choice.h \
	src/model/client.c src/model/client.h \
	src/model/command.c src/model/http.c src/model/transfer.c src/model/transfer.h \
	src/model/ledger.c src/model/ledger.h \
	src/model/prices.c src/model/prices.h \
	src/model/prompt.c src/model/prompt.h \
	src/model/reply.c src/model/reply.h

dist_pkgdata_DATA += data/prices.yaml
