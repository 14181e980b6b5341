// Runs symfold-indexer under limits on memory and time, so that a file which
// crashes its parser, or keeps it busy for ever, costs only its own names.
#ifndef SYMFOLD_SYMBOLS_LOAD_INDEXER_PROCESS_H
#define SYMFOLD_SYMBOLS_LOAD_INDEXER_PROCESS_H

#include "base/monitor.h"
#include "symbols/indexer/request.h"

// A file with that content, to hand to the indexer. It is in memory, so it needs no disk and,
// unlike a pipe, cannot raise SIGPIPE. Close `*fd_out` even on failure.
MUST_USE struct symfold_error *indexer_create_channel(struct bytes content, int *fd_out);
// The request's descriptors must be above standard error's.
// Safe on any thread. No process is left when it returns. ERROR_LIMIT means that
// the indexer crashed or was stopped, so that asking for less may work.
MUST_USE struct symfold_error *indexer_run(const struct indexer_request *request,
					   const struct monitor *monitor, struct index **out);

// Whether the file has source text. An error means that this cannot be told.
MUST_USE struct symfold_error *indexer_find_source_text(const struct symbol_format *format, int fd,
							const struct monitor *monitor, bool *out);

#endif
