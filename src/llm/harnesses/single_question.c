#include "llm/harnesses/single_question.h"

#include "llm/client/prompt.h"

char *ask_single_question(Llm *llm, const json_object *request, const char *prompt, json_object *values, GError **error)
{
    json_share(values, request, "project", NULL);
    g_autofree char *system = prompt_render("arena-system", values, error);
    g_autofree char *question = system ? prompt_render(prompt, values, error) : NULL;
    if (!question)
        return NULL;
    g_autoptr(json_object) conversation = json_object_new_array();
    conversation_add(conversation, false, question);
    g_autoptr(LlmAnswer) answer =
        llm_ask(llm, &(LlmQuestion){json_text(request, "job"), json_text(request, "subject"), system, conversation});
    return g_strdup(answer->outcome == LLM_ANSWERED ? answer->text : "");
}
