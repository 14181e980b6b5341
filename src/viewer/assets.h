// The page's files, which are built into the program.
#ifndef SYMFOLD_VIEWER_ASSETS_H
#define SYMFOLD_VIEWER_ASSETS_H

#include "base/bytes.h"

struct asset {
	const char *name;
	struct bytes content;
};

// NULL if there is none.
const struct asset *asset_find(const char *name);
const char *asset_content_type(const struct asset *asset);

#endif
