// How to talk to symbol servers. Zero is the default, which the environment may set.
#ifndef SYMFOLD_CACHE_SERVER_OPTIONS_H
#define SYMFOLD_CACHE_SERVER_OPTIONS_H

#include <stdint.h>

struct server_options {
	const char *credentials_file;
	const char *ca_file;
	unsigned stall_seconds;	   // with next to no data arriving
	unsigned download_seconds; // for one whole file
	uint64_t download_bytes;   // likewise
};

#endif
