// A streaming JSON writer. Inside an object pass each value's key; elsewhere NULL.
#ifndef SYMFOLD_WRITE_JSON_H
#define SYMFOLD_WRITE_JSON_H

#include "base/output.h"

// Set `output` and zero the rest.
struct json {
	struct output *output;
	unsigned depth;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

// Control bytes and invalid UTF-8 become U+FFFD.
void json_bytes(struct json *json, const char *key, struct bytes text);
// NULL is null.
void json_string(struct json *json, const char *key, const char *text);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
// `text` must be a JSON value already.
void json_raw(struct json *json, const char *key, const char *text);

#endif
