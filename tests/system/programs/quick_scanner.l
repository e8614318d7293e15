/* A scanner whose keywords are only in its tables. It prints the number of each that it meets. */
%option noyywrap nounput noinput never-interactive
%%
say             puts("keyword 0");
sandwich        puts("keyword 1");
interface       puts("keyword 2");
ipv6-route      puts("keyword 3");
up              puts("keyword 4");
0x[0-9a-f]+     ;
[a-z][a-z0-9-]* ;
.|\n            ;
%%
int main(void)
{
    return yylex();
}
