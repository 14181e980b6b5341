// A typed cell or field, which each output format spells in its own way.
#ifndef SYMFOLD_WRITE_VALUE_H
#define SYMFOLD_WRITE_VALUE_H

#include "write/json.h"

enum value_kind {
	VALUE_NULL,
	VALUE_TEXT,
	VALUE_BOOL,
	VALUE_ID,	// digits alone
	VALUE_QUANTITY, // fixed point; text groups the thousands
	VALUE_REAL,
	VALUE_PERCENT, // text adds "%"
	VALUE_ADDRESS,
	VALUE_UTC,
};

struct value {
	enum value_kind kind;
	bool negative;
	uint8_t decimals;
	bool trims_zeros;
	bool is_name;	 // text shortens it if it is long
	bool is_path;	 // a narrow terminal shows its end
	bool shows_plus; // in text
	// The bytes before and after a name, such as a tree's branches. They are never shortened.
	uint8_t suffix_size;
	uint16_t prefix_size;
	union {
		struct bytes text; // borrowed and untrusted
		uint64_t integer;
		double real;
	};
};

static inline struct value value_null(void)
{
	return (struct value){.kind = VALUE_NULL};
}

static inline struct value value_bytes(struct bytes text)
{
	return (struct value){.kind = VALUE_TEXT, .text = text};
}

// Of a function or a type.
static inline struct value value_name(struct bytes name)
{
	return (struct value){.kind = VALUE_TEXT, .is_name = true, .text = name};
}

static inline struct value value_path(struct bytes path)
{
	return (struct value){.kind = VALUE_TEXT, .is_path = true, .text = path};
}

// NULL is null.
static inline struct value value_text(const char *text)
{
	return text ? value_bytes(bytes_of_string(text)) : value_null();
}

// Empty text is null too.
static inline struct value value_optional_text(const char *text)
{
	return value_text(text && *text ? text : NULL);
}

static inline struct value value_bool(bool truth)
{
	return (struct value){.kind = VALUE_BOOL, .integer = truth};
}

// A pid, tid, CPU or line. NO_ID is null.
static inline struct value value_id(uint32_t id)
{
	return id == NO_ID ? value_null() : (struct value){.kind = VALUE_ID, .integer = id};
}

static inline struct value value_count(uint64_t count)
{
	return (struct value){.kind = VALUE_QUANTITY, .integer = count};
}

static inline struct value value_signed(int64_t count)
{
	struct value value = value_count(count < 0 ? -(uint64_t)count : (uint64_t)count);
	value.negative = count < 0;
	return value;
}

// `scale` is a profile's `weight_scale`. A mean of several runs is rounded to thousandths.
static inline struct value value_weight(uint64_t weight, uint32_t scale)
{
	if (scale != 1 && scale != 1000) {
		unsigned __int128 thousandths =
			((unsigned __int128)weight * 1000 + scale / 2) / scale;
		bool fits = thousandths <= UINT64_MAX;
		weight = fits ? (uint64_t)thousandths : weight / scale;
		scale = fits ? 1000 : 1;
	}
	struct value value = value_count(weight);
	value.decimals = scale > 1 ? 3 : 0;
	value.trims_zeros = true;
	return value;
}

// Milliseconds, to the microsecond.
static inline struct value value_ms(int64_t time_ns)
{
	struct value value = value_signed(time_ns / 1000 + time_ns % 1000 / 500);
	value.decimals = 3;
	return value;
}

static inline struct value value_real(double real, uint8_t decimals)
{
	return (struct value){.kind = VALUE_REAL, .decimals = decimals, .real = real};
}

// 0 if `whole` is.
static inline struct value value_percent(double part, double whole)
{
	return (struct value){
		.kind = VALUE_PERCENT, .decimals = 2, .real = whole ? 100 * part / whole : 0};
}

static inline struct value value_address(uint64_t address)
{
	return (struct value){.kind = VALUE_ADDRESS, .integer = address};
}

// ISO 8601. 0 is null.
static inline struct value value_utc(int64_t unix_ns)
{
	return unix_ns > 0 ? (struct value){.kind = VALUE_UTC, .integer = (uint64_t)unix_ns}
			   : value_null();
}

// Appends `name` and `suffix` to the prefix that `text` holds, and gives the whole, for text alone.
struct value value_decorated_name(struct buffer *text, struct bytes name, const char *suffix);

bool value_is_number(struct value value);
// Clean UTF-8; nothing for null. `for_people` adds separators and "%".
void value_append(struct buffer *buffer, struct value value, bool for_people);
void value_write_json(struct json *json, const char *key, struct value value);

#endif
