#include "viewer/assets.h"

// The build makes this from `page_files` in local.mk. It defines `assets`.
#include "src/viewer/page_files.inc"

const struct asset *asset_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(assets); i++) {
		if (!strcmp(assets[i].name, name))
			return &assets[i];
	}
	return NULL;
}

const char *asset_content_type(const struct asset *asset)
{
	struct bytes name = bytes_of_string(asset->name);
	if (bytes_ends_with(name, ".js"))
		return "text/javascript; charset=utf-8";
	if (bytes_ends_with(name, ".css"))
		return "text/css; charset=utf-8";
	return bytes_ends_with(name, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}
