/* The solving methods that evaluate a query, and Z3's encodings. Each is a row in method_table.c. */
#pragma once

#include "engine/solver/query.h"

/* It never finds an answer; it can only show that there is none. */
enum verdict solve_by_bounds(Query *query);

/* With VERDICT_FOUND, each of these leaves the answer in the query's free bytes. */
enum verdict solve_by_enumeration(Query *query);
enum verdict solve_by_digits(Query *query);
enum verdict solve_by_elimination(Query *query);
enum verdict solve_by_lifting(Query *query);
enum verdict solve_by_meeting(Query *query);
enum verdict solve_by_congruence(Query *query);
enum verdict solve_by_lattice(Query *query);
enum verdict solve_by_newton(Query *query);
enum verdict solve_by_descent(Query *query);

/* Z3's time on one problem can differ a hundredfold between these, in either direction. */
enum encoding {
    ENCODING_NESTED, /* one term, for Z3's default strategy */
    ENCODING_NAMED,  /* a variable for each step, straight to SAT */
};
