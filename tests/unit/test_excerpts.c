/* The lines and constants that a question about uncovered code shows. */
#include "llm/uncovered/excerpt_lines.h"
#include "llm/uncovered/source_constants.h"
#include "scratch.h"

static SourceFile *file_of(SourceMap *map, const char *name, const char *text)
{
    scratch_write(name, text);
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    return source_map_file(map, path);
}

/* `use` is the last line of a file that starts with `own`. */
static void assert_constants(const char *header, const char *own, const char *use, size_t bytes, const char *expected)
{
    SourceMap *map = source_map_new();
    scratch_write("header.h", header);
    g_autofree char *text = g_strconcat("#include \"header.h\"\n", own, use, NULL);
    SourceFile *file = file_of(map, "user.c", text);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(ShownLine));
    g_array_append_vals(lines, &(ShownLine){file, file->row_count}, 1);
    g_autofree char *constants = source_constants_in(map, lines, bytes);
    g_assert_cmpstr(constants, ==, expected);
    source_map_free(map);
}

static void test_constants(void)
{
    scratch_enter();
    assert_constants("#define A 0x10 /* one */\n#define B (A | \\\n (uint8_t)2)\n#define S \"a  b\"\n#define UNUSED 3\n"
                     "#define T TAG('a', ',')\n",
                     "", "f(B, S, T);", 500, "B = (A | (uint8_t)2)\nA = 0x10\nS = \"a  b\"\nT = TAG('a', ',')\n");
    assert_constants("#define copy _copy\n#define API __stdcall\n#define check(x)\n#define EMPTY\n#define TWICE(x) 2\n"
                     "#define NEXT (p->at[1])\n#define QUIET __attribute__((cold(1)))\n#define LOOP LOOP\n"
                     "#define TRUE 1\n#define size 4\nint counter = 0;\nenum yytokentype { WORD = 258 };\n",
                     "", "f(copy, API, check(1), EMPTY, TWICE(1), NEXT, QUIET, LOOP, TRUE, p->size, counter, WORD);",
                     500, "");
    assert_constants("#if X\n#define A 1\n#define B 5\n#else\n#define A 2\n#define B 5\n#endif\n#define C 1\n",
                     "#undef C\n#define C 7\n", "f(A, B, C);", 500, "B = 5\nC = 7\n");
    assert_constants("enum { A, B, C = 'x', D, E = 0x10, /* e, */ F,\n#if X\nG,\n#endif\nH, I = TAG(1, 2) };\n", "",
                     "f(B, D, F, H, I);", 500, "B = 1\nD = ('x') + 1\nF = 17\nI = TAG(1, 2)\n");
    assert_constants("#define A 1\n", "/* Licence. */\nstatic const char *names[] = {\n  \"x\", // first\n  \"y\"};\n",
                     "f(names, A);", 500, "static const char *names[] = { \"x\", \"y\"};\nA = 1\n");
    assert_constants("", "Row rows[] = {{1, &rows[1]}, {2}};\n", "{1, &rows[1]},", 500, "");
    assert_constants("#define A 1\n#define B 2\n", "", "f(A, B);", 8, "A = 1\n");
}

/* The lines to be shown end with an empty comment. */
static void test_statements(void)
{
    scratch_enter();
    SourceMap *map = source_map_new();
    SourceFile *file = file_of(map, "user.c",
                               "void f(int tag) //\n"
                               "{ //\n"
                               "    switch (tag) { //\n"
                               "    case 1:\n"
                               "        break;\n"
                               "    case 2: //\n"
                               "    case 3: //\n"
                               "        switch (other) {\n"
                               "        case 9:\n"
                               "            break;\n"
                               "        }\n"
                               "        if (a && //\n"
                               "            b) //\n"
                               "        { //\n"
                               "            before();\n"
                               "            call(1, //\n"
                               "                 2, //\n"
                               "                 3); //\n"
                               "            after();\n"
                               "        }\n"
                               "    }\n"
                               "}");
    Routine routine = {.file = file, .first = 1, .last = file->row_count};
    g_autofree bool *wanted = g_new0(bool, routine.last + 1);
    g_assert_cmpuint(excerpt_mark(wanted, &routine, 17, 17), ==, 11);
    for (unsigned number = 1; number <= routine.last; number++)
        g_assert_cmpint(wanted[number], ==, g_str_has_suffix(file->rows[number - 1], "//"));
    source_map_free(map);
}

static void test_table_rows(void)
{
    scratch_enter();
    SourceMap *map = source_map_new();
    SourceFile *file = file_of(map, "user.c",
                               "#define ROW(tag, x) {tag, read_##x##_chunk}\n"
                               "int read_text_chunk(void);\n"
                               "hooks->text = read_text_chunk;\n"
                               "const Row rows[] = {\n"
                               "    ROW(1, image),\n"
                               "    ROW(2, text),\n"
                               "    {3,\n"
                               "     read_text_chunk},\n"
                               "    read_text_chunk,\n"
                               "};\n");
    unsigned first, last = 0;
    g_assert_true(excerpt_next_table_row(file, "read_text_chunk", &first, &last) && first == 6 && last == 6);
    g_assert_true(excerpt_next_table_row(file, "read_text_chunk", &first, &last) && first == 7 && last == 8);
    g_assert_false(excerpt_next_table_row(file, "read_text_chunk", &first, &last));
    source_map_free(map);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/excerpts/constants", test_constants);
    g_test_add_func("/excerpts/statements", test_statements);
    g_test_add_func("/excerpts/table-rows", test_table_rows);
    return g_test_run();
}
