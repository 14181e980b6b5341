#include "record/runtimes.h"

#include <errno.h>

#include "base/text.h"

#define NODE_MAP_OPTION "--perf-basic-prof"
// It gives each interpreted function a frame of its own.
#define NODE_FRAMES_OPTION "--interpreted-frames-native-stack"
// A JVM before 17 has no perf map, and would refuse to start unless told to ignore the option.
#define JVM_FRAME_OPTIONS "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer"
#define JVM_MAP_OPTIONS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

struct setting {
	const char *variable, *value;
	// If this is set, the user has chosen, just as with `variable`.
	const char *alias;
	// The variable is a list of options, of which the last wins, so ours go in front.
	bool is_list;
	enum runtime runtime;
};

static const struct setting settings[] = {
	{.runtime = RUNTIME_NODE,
	 .variable = "NODE_OPTIONS",
	 .value = NODE_MAP_OPTION " " NODE_FRAMES_OPTION,
	 .is_list = true},
	{.runtime = RUNTIME_PYTHON, .variable = "PYTHONPERFSUPPORT", .value = "1"},
	// Both files: perf reads the map, and only the jitdump lists precompiled methods.
	{.runtime = RUNTIME_DOTNET,
	 .variable = "DOTNET_PerfMapEnabled",
	 .alias = "COMPlus_PerfMapEnabled",
	 .value = "1"},
	// .NET 10 stops writing the jitdump early unless each stub is listed by itself.
	{.runtime = RUNTIME_DOTNET,
	 .variable = "DOTNET_PerfMapStubGranularity",
	 .alias = "COMPlus_PerfMapStubGranularity",
	 .value = "2"},
	// Java 8 ignores unknown options only from the next variable on, so it takes two.
	{.runtime = RUNTIME_JVM,
	 .variable = "JAVA_TOOL_OPTIONS",
	 .value = JVM_FRAME_OPTIONS,
	 .is_list = true},
	{.runtime = RUNTIME_JVM,
	 .variable = "_JAVA_OPTIONS",
	 .value = JVM_MAP_OPTIONS,
	 .is_list = true},
	// A JVM prints a line for each variable. This one is enough, since Java 8 does not know it,
	// but it reaches neither the JDK's other tools nor a JVM inside another program.
	{.runtime = RUNTIME_JAVA_COMMAND,
	 .variable = "JDK_JAVA_OPTIONS",
	 .value = JVM_FRAME_OPTIONS " " JVM_MAP_OPTIONS,
	 .is_list = true},
};

static const char *value_of(const char *variable)
{
	const char *value = variable ? getenv(variable) : NULL;
	return value && *value ? value : NULL;
}

bool runtime_is_set_by_user(enum runtime runtime)
{
	const struct setting *first = settings;
	while (first->runtime != runtime)
		first++;
	const char *value = value_of(first->variable) ?: value_of(first->alias);
	return value && (!first->is_list || strcasestr(value, "perf"));
}

static bool set_environment(bool includes_node, bool is_java)
{
	for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
		const struct setting *setting = &settings[i];
		const char *users = value_of(setting->variable) ?: value_of(setting->alias);
		if ((users && !setting->is_list) ||
		    (setting->runtime == RUNTIME_NODE && !includes_node) ||
		    setting->runtime == (is_java ? RUNTIME_JVM : RUNTIME_JAVA_COMMAND))
			continue;
		SCOPED_VALUE(buffer_deinit) struct buffer value = {0};
		buffer_printf(&value, "%s%s%s", setting->value, users ? " " : "", users ?: "");
		if (value.failed || setenv(setting->variable, buffer_string(&value), true))
			return false;
	}
	return true;
}

// NODE_OPTIONS allows none of V8's options for its log, so only a command line can say where that
// goes. "+" is a temporary file that has no name.
static void exec_node_without_log(char *const *command)
{
	static char *const options[] = {NODE_MAP_OPTION, NODE_FRAMES_OPTION, "--logfile=+",
					"--no-logfile-per-isolate"};
	size_t count = 1;
	while (command[count])
		count++;
	char **words = calloc(count + ARRAY_LENGTH(options) + 1, sizeof(*words));
	if (!words)
		return;
	words[0] = command[0];
	memcpy(words + 1, options, sizeof(options));
	memcpy(words + 1 + ARRAY_LENGTH(options), command + 1, (count - 1) * sizeof(*words));
	execvp(words[0], words);
	free(words);
}

// V8 aborts if it cannot create its perf map. With the map it also begins a log in the working
// folder, and if it cannot create that, it mixes the log into the program's output.
void runtimes_exec(char *const *command)
{
	bool can_map = !access("/tmp", W_OK), can_log = !access(".", W_OK);
	struct bytes name = text_base_name(bytes_of_string(command[0]));
	if (!set_environment(can_map && can_log, bytes_is(name, "java")))
		errno = ENOMEM;
	else if (can_map && !can_log && (bytes_is(name, "node") || bytes_is(name, "nodejs")))
		exec_node_without_log(command);
	else
		execvp(command[0], command);
}
