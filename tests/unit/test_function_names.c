#include <glib.h>

#include "engine/elf/function_names.h"

static void test_short_names(void)
{
    static const char *const cases[][2] = {
        {"parse_header", "parse_header"},
        {"_Zbroken", "_Zbroken"},
        {"_ZN4json6ParserIcSt6vectorIiSaIiEEE4readERKSs", "json::Parser::read"},
        {"_ZN12_GLOBAL__N_15checkIiEEbT_", "check"},
        {"_ZN1a4nameB5cxx11Ev", "a::name"},
        {"_ZN1aIiElsEi", "a::operator<<"},
        {"_ZN1altIiEEbT_", "a::operator<"},
        {"_ZNK1aIiEptEv", "a::operator->"},
        {"_ZZ4walkiENKUliE_clEi", "walk::{lambda#1}::operator()"},
        {"_ZN4toml5lexer4next17h0123456789abcdefE", "toml::lexer::next"},
        {"_ZN52_$LT$png..Reader$LT$R$GT$$u20$as$u20$std..io..Rd$GT$4read17h0123456789abcdefE", "png::Reader::read"},
        {"_RNvMCs1234_3pngNtB2_6Reader4next", "png::Reader::next"},
        {"_RINvCs1234_3png6decodehEB2_", "png::decode"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = function_short_name(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static void test_full_names_tell_overloads_apart(void)
{
    g_autofree char *name = function_full_name("_ZNK1aIiE4readEPKcm");
    g_assert_cmpstr(name, ==, "a<int>::read(char const*, unsigned long) const");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/names/short", test_short_names);
    g_test_add_func("/names/full", test_full_names_tell_overloads_apart);
    return g_test_run();
}
