// The files that recorded processes map. A build may delete or replace a program as soon as it
// has run, so each file is opened when its mapping is seen, and copied into the cache when a
// sample first needs it. Unwinding and naming then find it there by its identity.
//
// A file counts as the mapped one if it has the build id that the kernel gave with the mapping.
// Where the kernel gave none, it must have the mapping's inode and generation, and must not have
// been written since.
#ifndef SYMFOLD_RECORD_BINARIES_H
#define SYMFOLD_RECORD_BINARIES_H

#include "base/monitor.h"
#include "model/module.h"
#include "read/perf/record.h"

struct binaries;
struct binary;

MUST_USE struct symfold_error *binaries_create(const char *cache_directory, struct monitor *monitor,
					       struct binaries **out);
void binaries_destroy(struct binaries *binaries);

// For any thread, and quick. `time` is the mapping's, or 0 if it is known to be there now. Gives
// NULL if the mapping is of no file, or that cannot be had. `out` lives as long as `binaries`.
MUST_USE struct symfold_error *binaries_hold(struct binaries *binaries, const struct perf_map *map,
					     uint64_t time, struct binary **out);

// The rest are for the monitor's thread.

// The file's own build id, if it has one that fits in a mapping.
struct bytes binaries_build_id(struct binaries *binaries, struct binary *binary);
// Copies the file into the cache, and gives its identity, which for a file without a build id is
// a hash of its content. That is of no kind if it is not the ELF file that was mapped.
struct identity binaries_keep(struct binaries *binaries, struct binary *binary);
// Closes the oldest files, if many are open.
void binaries_make_room(struct binaries *binaries);
// For a module that has no build id: the identity and the code's digest of the one file that was
// kept for its path and inode. False if there is none, or more than one.
bool binaries_identify(struct binaries *binaries, const struct module *module,
		       struct identity *id_out, uint64_t *code_digest_out);

#endif
