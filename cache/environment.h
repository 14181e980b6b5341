// Settings from environment variables. An empty variable counts as unset.
#ifndef SYMFOLD_CACHE_ENVIRONMENT_H
#define SYMFOLD_CACHE_ENVIRONMENT_H

#include "base/buffer.h"

static inline const char *environment_get(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

// Replaces `out` with the path of `name` in the directory that `xdg_variable` (which may be
// NULL) gives, or else in $HOME/`folder`. False, with `out` empty, if neither is set.
static inline bool environment_user_path(const char *xdg_variable, const char *folder,
					 const char *name, struct buffer *out)
{
	const char *base = xdg_variable ? environment_get(xdg_variable) : NULL;
	const char *home = environment_get("HOME");
	buffer_clear(out);
	if (base && *base == '/')
		buffer_printf(out, "%s/%s", base, name);
	else if (home)
		buffer_printf(out, "%s/%s/%s", home, folder, name);
	return buffer_size(out);
}

#endif
