#include <libxml/parser.h>
#include <stdint.h>

static void ignore(void *context, const char *format, ...)
{
}
static xmlParserInputPtr load_nothing(const char *url, const char *id, xmlParserCtxtPtr parser)
{
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    xmlSetGenericErrorFunc(NULL, ignore);
    xmlSetExternalEntityLoader(load_nothing);
    xmlFreeDoc(xmlReadMemory((const char *)data, size, "input.xml", NULL,
                             XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_DTDVALID | XML_PARSE_DTDATTR));
    return 0;
}
