#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"

struct symfold_error {
	enum error_code code;
	int errno_value;
	char *message;
};

static const struct symfold_error no_memory = {ERROR_NO_MEMORY, ENOMEM, (char *)"out of memory"};

struct symfold_error *error_no_memory(void)
{
	return (struct symfold_error *)&no_memory;
}

__attribute__((format(printf, 4, 0))) static struct symfold_error *
error_format(enum error_code code, int errno_value, const char *cause, const char *format,
	     va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		return error_no_memory();
	SCOPED(free) char *context = text;

	struct symfold_error *err = malloc(sizeof(*err));
	if (!err ||
	    asprintf(&err->message, "%s%s%s", context, cause ? ": " : "", cause ?: "") < 0) {
		free(err);
		return error_no_memory();
	}
	err->code = code;
	err->errno_value = errno_value;
	return err;
}

struct symfold_error *error_create(enum error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct symfold_error *err = error_format(code, 0, NULL, format, arguments);
	va_end(arguments);
	return err;
}

struct symfold_error *error_errno(const char *format, ...)
{
	int value = errno;
	char text[128];
	va_list arguments;
	va_start(arguments, format);
	struct symfold_error *err =
		error_format(value == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, value,
			     strerror_r(value, text, sizeof(text)), format, arguments);
	va_end(arguments);
	return err;
}

struct symfold_error *error_wrap(struct symfold_error *err, const char *format, ...)
{
	if (error_is_fatal(err))
		return err;
	va_list arguments;
	va_start(arguments, format);
	struct symfold_error *wrapped =
		error_format(err->code, err->errno_value, err->message, format, arguments);
	va_end(arguments);
	error_destroy(err);
	return wrapped;
}

struct symfold_error *error_copy(const struct symfold_error *err)
{
	if (err == &no_memory)
		return error_no_memory();
	struct symfold_error *copy = error_create(err->code, "%s", err->message);
	if (copy != &no_memory)
		copy->errno_value = err->errno_value;
	return copy;
}

void error_destroy(struct symfold_error *err)
{
	if (!err || err == &no_memory)
		return;
	free(err->message);
	free(err);
}

enum error_code error_code(const struct symfold_error *err)
{
	return err->code;
}

const char *error_message(const struct symfold_error *err)
{
	return err->message;
}

int error_errno_value(const struct symfold_error *err)
{
	return err->errno_value;
}

struct symfold_error *error_stack_too_deep(void)
{
	return error_create(ERROR_LIMIT, "a stack is deeper than the limit of %u frames",
			    LIMIT_STACK_DEPTH);
}

struct symfold_error *error_name_too_long(void)
{
	return error_create(ERROR_LIMIT, "a name is longer than the limit of %u MiB",
			    LIMIT_NAME_BYTES >> 20);
}
