#include <expat.h>
#include <stdint.h>

static void on_start(void *data, const XML_Char *name, const XML_Char **attributes)
{
}

static void on_text(void *data, const XML_Char *text, int length)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    XML_Parser parser = XML_ParserCreateNS(NULL, '!');
    XML_SetHashSalt(parser, 1);
    XML_SetParamEntityParsing(parser, XML_PARAM_ENTITY_PARSING_ALWAYS);
    XML_SetStartElementHandler(parser, on_start);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_Parse(parser, (const char *)data, (int)size, XML_TRUE);
    XML_ParserFree(parser);
    return 0;
}
