// Reads "ITEM COUNT" from a file or std::cin. The gate lies behind a virtual call and a thrown exception.
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>

#include "goal.h"

struct Overdrawn {
    uint32_t amount;
};

struct Account {
    virtual ~Account() = default;
    virtual void charge(uint32_t count) = 0;
};

struct Free : Account {
    void charge(uint32_t) override
    {
    }
};

struct Empty : Account {
    void charge(uint32_t count) override
    {
        throw Overdrawn{count * 7919 + 4261};
    }
};

__attribute__((noinline)) static std::unique_ptr<Account> account_for(const std::string &item)
{
    if (item == "harpsichord")
        return std::make_unique<Empty>();
    return std::make_unique<Free>();
}

int main(int argc, char **argv)
{
    std::ifstream file;
    if (argc > 1)
        file.open(argv[1]);
    std::string line, item;
    std::getline(argc > 1 ? file : std::cin, line);
    std::istringstream words(line);
    uint32_t count;
    if (!(words >> item >> count))
        return 1;
    try {
        account_for(item)->charge(count);
    } catch (const Overdrawn &overdrawn) {
        if (overdrawn.amount == 493817263)
            goal("opened");
    }
}
