#include "collect/runtimes/python/interpreter.h"

#include "collect/runtimes/remote/exports.h"
#include "formats/recording/python_facts.h"

enum export {
    EXPORT_RUNTIME,
    EXPORT_CODE_TYPE,
    EXPORT_VERSION, /* since 3.11 */
    EXPORT_SINCE_3_10,
    EXPORT_SINCE_3_9,
    EXPORT_TRACE_REFS,
    EXPORT_EVALUATE,
    EXPORTS,
};

static const char *const export_names[EXPORTS] = {"_PyRuntime",    "PyCode_Type",         "Py_Version",     "Py_NewRef",
                                                  "PyCMethod_New", "_Py_ForgetReference", "PyEval_EvalCode"};

/* As in PY_VERSION_HEX; 0 before 3.9. */
static uint32_t version_of(struct remote *remote, const uint64_t *addresses)
{
    if (addresses[EXPORT_VERSION])
        return (uint32_t)remote_word(remote, addresses[EXPORT_VERSION]);
    return addresses[EXPORT_SINCE_3_10] ? 0x030a00f0 : addresses[EXPORT_SINCE_3_9] ? 0x030900f0 : 0;
}

static bool describe(struct interpreter *interpreter, pid_t pid, const uint64_t *addresses, const char **reason)
{
    struct remote remote;
    remote_init(&remote, pid);
    *interpreter = (struct interpreter){.runtime = addresses[EXPORT_RUNTIME], .code_type = addresses[EXPORT_CODE_TYPE]};
    remote_word(&remote, interpreter->code_type);
    uint32_t version = version_of(&remote, addresses);
    if (!remote.failed)
        *reason = layout_find(&interpreter->layout, version, &remote, interpreter->runtime);
    /* Such a build has larger objects until 3.12. */
    if (!*reason && addresses[EXPORT_TRACE_REFS] && interpreter->layout.minor_version <= 12)
        *reason = "it was built with Py_TRACE_REFS";
    /* Any other failure means that the process has ended, or is still being loaded. */
    if (remote.failed)
        *reason = remote_was_forbidden() ? REMOTE_FORBIDDEN : NULL;
    return !remote.failed && !*reason;
}

bool interpreter_find(struct interpreter *interpreter, pid_t pid, struct buffer *refusal)
{
    static const struct export_list exports = {python_path_is_interpreter, export_names, EXPORTS};
    CLEANUP(buffer_deinit) struct buffer path = {0};
    uint64_t addresses[EXPORTS] = {0};
    const char *reason = exports_find(pid, &exports, addresses, &path);
    if (!reason && addresses[EXPORT_EVALUATE] && describe(interpreter, pid, addresses, &reason))
        return true;
    if (reason)
        buffer_format(refusal, "%s: %s", buffer_text(&path), reason);
    return false;
}
