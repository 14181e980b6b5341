#include "query/preset.h"

#include "base/buffer.h"
#include "base/text.h"
#include "model/qualified_name.h"
#include "profile/profile.h"
#include "query/standard_library.h"

// As qualified_name_module() has it.
#define MODULE_OF_NAME "^([^!<]+|[^!]+>)(?<!operator)!(?=[^ ])"

static const struct preset presets[] = {
	{"modules", "one frame for each module", .group = "@" MODULE_OF_NAME "->module $1"},
	{"module-entries", "each module by the function that entered it",
	 .group = "@" MODULE_OF_NAME "=>module $1"},
	{"classes", "one frame for each class or namespace",
	 // Up to the last `::` outside template arguments, or else the last dot.
	 .group = "@^((?:\\(anonymous namespace\\)|[^(<]|(<(?:[^<>]++|(?2))*+>))+)::->class $1;"
		  "@^(?!class )([^!(]+![^(]*[^(.])\\.\\.?[a-z_<][^.(]*(?:\\(|$)->class $1"},
	{"templates", "one name for all of a template's instantiations", .merges_templates = true},
	{"just-my-code",
	 "system and standard libraries, runtimes and the kernel by their entry points",
	 .group = "@^=>OTHER", .spares_own_code = true},
	{"no-kernel", "charge the kernel's time to its callers", .fold_flags = FRAME_KERNEL},
	{"no-system",
	 "charge the kernel, runtimes, and system and standard libraries to their callers",
	 .folds_system_code = true},
	{"no-unnamed", "charge frames with no name to their callers", .fold_flags = FRAME_UNNAMED},
};

const struct preset *preset_at(size_t index)
{
	return index < ARRAY_LENGTH(presets) ? &presets[index] : NULL;
}

struct symfold_error *preset_find(struct bytes name, const struct preset **out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer known = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(presets); i++) {
		if (bytes_is(name, presets[i].name)) {
			*out = &presets[i];
			return NULL;
		}
		buffer_printf(&known, "%s%s", i ? ", " : "", presets[i].name);
	}
	return error_create(ERROR_USAGE, "no preset '%.*s'; there are %s", BYTES_FORMAT(name),
			    buffer_string(&known));
}

bool preset_merges_templates(const pattern_lists *names)
{
	VECTOR_FOR_EACH(text, names) {
		for (struct bytes rest = bytes_of_string(*text); rest.size;) {
			struct bytes name = text_trim(text_split(&rest, ';'));
			for (size_t i = 0; i < ARRAY_LENGTH(presets); i++) {
				if (presets[i].merges_templates && bytes_is(name, presets[i].name))
					return true;
			}
		}
	}
	return false;
}

static bool is_system_path(const char *path)
{
	static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib", "/system/", "/apex/"};
	for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
		if (bytes_starts_with(bytes_of_string(path), folders[i]))
			return true;
	}
	// These runtimes are linked into their programs, or start in them.
	struct bytes whole = bytes_of_string(path);
	if (bytes_ends_with(whole, "/bin/node") || bytes_ends_with(whole, "/bin/java") ||
	    bytes_ends_with(whole, "/dotnet"))
		return true;
	// The native modules of Python's standard library, wherever it is installed.
	if (strstr(path, "/lib-dynload/"))
		return true;
	return strcasestr(path, "\\Windows\\") || strcasestr(path, "\\SystemRoot\\") ||
	       (strstr(path, "dotnet") && strstr(path, "Microsoft."));
}

// Text inputs keep no paths, so the commonest system modules are also known by name.
static bool is_system_module(struct bytes qualified_name)
{
	static const char *const prefixes[] = {
		"?!",	     "[vdso]",	  "[kernel",	 "kernel!",	   "kernel.kallsyms!",
		"libc!",     "libc.so",	  "libc-2.",	 "libm.so",	   "libpthread",
		"libstdc++", "libgcc_s",  "ld-linux",	 "ld-musl",	   "ntdll!",
		"ntoskrnl!", "kernel32!", "kernelbase!", "ucrtbase!",	   "msvcrt!",
		"clr!",	     "clrjit!",	  "coreclr!",	 "libcoreclr",	   "libclrjit",
		"mscorlib",  "System.",	  "System!",	 "Microsoft.",	   "node:",
		"[v8]",	     "libc++",	  "libjvm",	 "jvm!",	   "libjava.",
		"libpython", "python!",	  "libstd-",	 "vcruntime",	   "msvcp",
		"libnode.",  "libjli.",	  "libhostfxr.", "libhostpolicy.",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		struct bytes prefix = bytes_of_string(prefixes[i]);
		if (bytes_equal_ignoring_case(bytes_head(qualified_name, prefix.size), prefix))
			return true;
	}
	return false;
}

bool preset_is_own_code(const struct view *view, const struct frame *frame)
{
	const struct profile *profile = view->profile;
	struct bytes name = view->names[frame->qualified_name];
	struct bytes module = qualified_name_module(name);
	if (frame->flags & FRAME_ROOT || (frame->flags & FRAME_MARKER && !module.size))
		return true;
	if (frame->flags & FRAME_KERNEL || is_system_module(name) ||
	    (module.size && bytes_starts_with(name, "python3")) ||
	    standard_library_has(bytes_skip(name, module.size ? module.size + 1 : 0)))
		return false;
	return frame->module == NO_ID ||
	       !is_system_path(profile_text(profile, profile->modules.items[frame->module].path));
}
