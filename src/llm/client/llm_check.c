#include "llm/client/llm_check.h"

json_object *llm_check_job(G_GNUC_UNUSED json_object *request, Llm *llm, G_GNUC_UNUSED const Settings *settings,
                           G_GNUC_UNUSED GError **error)
{
    g_autoptr(json_object) conversation = json_object_new_array();
    conversation_add(conversation, false, "Answer with the one word: ready");
    g_autoptr(LlmAnswer) answer =
        llm_ask(llm, &(LlmQuestion){"check", "the connection", "This is a test of the connection.", conversation});
    json_object *done = json_object_new_object();
    json_set_text(done, "outcome", llm_outcome_name(answer->outcome));
    json_set_text(done, "detail", answer->detail);
    json_set_text(done, "text", answer->text);
    return done;
}
