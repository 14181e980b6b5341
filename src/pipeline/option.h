// Options as data: one table drives parsing, --help and the library.
#ifndef SYMFOLD_PIPELINE_OPTION_H
#define SYMFOLD_PIPELINE_OPTION_H

#include "base/vector.h"

struct option;

// Stores `value`, which is NULL for a flag, in `field`. The caller adds the
// option's name to an error, and makes it one of usage.
typedef struct symfold_error *option_parser(const struct option *option, const char *value,
					    void *field);

// A list of options ends with one that has no name.
struct option {
	const char *name;  // without its dashes
	const char *value; // how help shows it, such as "N"; NULL for a flag
	const char *help;
	option_parser *parse;
	size_t offset; // of the field in the settings
	char letter;
};

// An option as it was given. `value` is NULL for a flag.
struct given_option {
	const char *name, *value;
};

typedef VECTOR(struct given_option) given_options;

option_parser option_flag;	   // bool
option_parser option_text;	   // const char *
option_parser option_text_list;	   // a vector of const char *
option_parser option_unsigned;	   // unsigned
option_parser option_id_list;	   // u32_vector; also takes "1,2"
option_parser option_real;	   // double, not negative
option_parser option_percent;	   // double, from 0 to 100
option_parser option_milliseconds; // int64_t, in nanoseconds; also takes a unit, as in "5s"
option_parser option_size;	   // uint64_t, in bytes; takes K, M, G and T
option_parser option_age;	   // uint64_t, in seconds; needs s, m, h, d or w
// An enum: the index of the value among the option's `value`, written "a|b|c".
option_parser option_choice;

#endif
