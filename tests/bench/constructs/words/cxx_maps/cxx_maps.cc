/* A word in a std::map, and one in a std::unordered_map that is too large to be searched in order.
 * Build: c++ -O2 -I.. cxx_maps.cc. Input: stdin. */
#include <iostream>
#include <map>
#include <string>
#include <unordered_map>

#include "goal.h"

int main()
{
    std::map<std::string, int> verbs{{"add", 1},  {"clear", 2},  {"drop", 3},   {"get", 4},
                                     {"list", 5}, {"rename", 6}, {"unwatch", 7}};
    std::unordered_map<std::string, int> registers;
    for (int i = 0; i < 24; i++)
        registers["r" + std::to_string(i)] = i;
    registers["status_word"] = 100;
    std::string verb, name;
    std::cin >> verb >> name;
    auto found = verbs.find(verb);
    if (found == verbs.end() || found->second != 7)
        return 1;
    goal("map");
    auto place = registers.find(name);
    if (place != registers.end() && place->second == 100)
        goal("unordered");
}
