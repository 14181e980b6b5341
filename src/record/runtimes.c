#include "record/runtimes.h"

#include "base/buffer.h"

struct setting {
	const char *variable, *value;
	// If this is set, the user has chosen, just as with `variable`.
	const char *alias;
	// The variable is a list of options, of which the last wins, so ours go in front.
	bool is_list;
	enum runtime runtime;
};

static const struct setting settings[] = {
	// The second option gives each interpreted function a frame of its own.
	{.runtime = RUNTIME_NODE,
	 .variable = "NODE_OPTIONS",
	 .value = "--perf-basic-prof --interpreted-frames-native-stack",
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
	// A JVM before 17 has no perf map, and would refuse to start unless told to ignore the
	// option.
	// Java 8 obeys that only from the next variable on, so it takes two.
	{.runtime = RUNTIME_JVM,
	 .variable = "JAVA_TOOL_OPTIONS",
	 .value = "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer",
	 .is_list = true},
	{.runtime = RUNTIME_JVM,
	 .variable = "_JAVA_OPTIONS",
	 .value = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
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

bool runtimes_set_environment(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
		const struct setting *setting = &settings[i];
		const char *users = value_of(setting->variable) ?: value_of(setting->alias);
		if (users && !setting->is_list)
			continue;
		SCOPED_VALUE(buffer_deinit) struct buffer value = {0};
		buffer_printf(&value, "%s%s%s", setting->value, users ? " " : "", users ?: "");
		if (value.failed || setenv(setting->variable, buffer_string(&value), true))
			return false;
	}
	return true;
}
