#include "harness/api/header_comments.h"

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define RELEASE "(free|releas|delet|destro|dealloc|unref|clos|dispos)"

static const char *comment_of(const Function *function)
{
    return json_text(function->facts, "comment");
}

enum documented comment_on_result(const Function *function)
{
    if (text_matches(comment_of(function),
                     "(?i)((must|should|shall|do|need|may) ?(not|n't)|never|no need) (ever |be |to |call )*" RELEASE
                     "|borrowed|transfer none|statically allocated|(owned by|belongs to) (?!(the )?(caller|user|appl))|"
                     "(not|n't) (increase|increment|change|add) (the |a |its )?ref|no ref\\w* counts? will be changed"))
        return DOCUMENTED_BORROWED;
    return text_matches(comment_of(function),
                        "(?i)(caller|user|you|application)('s)? (\\w+ ){0,4}" RELEASE "|caller (owns|takes own)|"
                        "owned by the caller|(must|should|has to|needs to) (later )?be " RELEASE "|" RELEASE
                        "\\w* (it|this|the \\w+) (with|using|by)\\b|new reference|newly allocated|transfer full")
               ? DOCUMENTED_OWNED
               : DOCUMENTED_NOT;
}

bool comment_says_taken(const Function *function)
{
    return text_matches(comment_of(function),
                        "(?i)(?<!not |n't |caller )\\b(tak(es?|ing)|assumes?) (over |the )*ownership|"
                        "\\bsteals?\\b|ownership [^.]{0,40}(?<!not) (transferred|passes)|"
                        "\\btakes (it|the \\w+) over");
}

bool comment_says_partial(const Function *function)
{
    return text_matches(comment_of(function), "(?i)" RELEASE "\\w* only\\b|(stays|remains) (open|valid|usable)|"
                                              "\\bnot [^.]{0,40}itself");
}

bool comment_says_initialises(const Function *function)
{
    return text_matches(comment_of(function), "(?i)\\A\\W*(brief )?(initiali[sz]es?|sets? up) (an?|the) ");
}

bool comment_names_destructor(const Function *constructor, const Function *destructor)
{
    const char *comment = comment_of(constructor);
    return comment && find_word(comment, destructor->short_name) && text_matches(comment, "(?i)" RELEASE "|when done");
}
