// Payloads of a managed runtime's events: compiling, collecting and the heap.
#ifndef SYMFOLD_MODEL_RUNTIME_EVENT_H
#define SYMFOLD_MODEL_RUNTIME_EVENT_H

#include "base/bytes.h"

// Code that a runtime made, or a symbol that the trace carries. It overlays images.
struct method_event {
	uint64_t start, size;
	struct bytes name; // with its argument list, if any; empty if unknown
	uint32_t module;   // NO_ID: whichever image lies beneath
};

#endif
