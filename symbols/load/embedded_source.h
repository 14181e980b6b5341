// Tells whether a compiler put source text into a symbol file, which must then stay on this
// machine unless the user lets sources go.
#ifndef SYMFOLD_SYMBOLS_LOAD_EMBEDDED_SOURCE_H
#define SYMFOLD_SYMBOLS_LOAD_EMBEDDED_SOURCE_H

#include "cache/push.h"

// The module's stored index answers, if it is whole. Otherwise the file is indexed for this.
cache_source_test symbol_file_embeds_source;

#endif
