#include "viewer/response.h"

#include <stdio.h>

#include "viewer/routes.h"

// As nginx has it. Only a client that closed just its sending half reads this.
enum { HTTP_CLIENT_CLOSED_REQUEST = 499 };

static const struct header {
	const char *name, *value;
} common_headers[] = {
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
	 "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
	{"X-Content-Type-Options", "nosniff"},
	{"Referrer-Policy", "no-referrer"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Cross-Origin-Opener-Policy", "same-origin"},
	{"Cache-Control", "no-store"},
};

// Consumes the response, which may be NULL. MHD_NO closes the connection.
static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status,
			     const char *content_type, struct MHD_Response *response)
{
	if (!response)
		return MHD_NO;
	bool complete =
		libmicrohttpd.MHD_add_response_header(response, "Content-Type", content_type);
	for (size_t i = 0; i < ARRAY_LENGTH(common_headers); i++)
		complete &=
			libmicrohttpd.MHD_add_response_header(response, common_headers[i].name,
							      common_headers[i].value) == MHD_YES;
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		complete &= libmicrohttpd.MHD_add_response_header(response, "Allow", "GET, HEAD") ==
			    MHD_YES;
	enum MHD_Result result =
		complete ? libmicrohttpd.MHD_queue_response(connection, status, response) : MHD_NO;
	libmicrohttpd.MHD_destroy_response(response);
	return result;
}

static struct MHD_Response *copy_of(struct bytes body)
{
	return libmicrohttpd.MHD_create_response_from_buffer(body.size, (void *)body.data,
							     MHD_RESPMEM_MUST_COPY);
}

enum MHD_Result response_send(struct MHD_Connection *connection, const char *content_type,
			      struct bytes body)
{
	return queue(connection, MHD_HTTP_OK, content_type, copy_of(body));
}

enum MHD_Result response_send_download(struct MHD_Connection *connection, const char *content_type,
				       const char *file_name, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	struct MHD_Response *response =
		size < 0 ? NULL : libmicrohttpd.MHD_create_response_from_fd64(size, fd);
	if (!response) {
		close(fd);
		return MHD_NO;
	}
	char disposition[80];
	snprintf(disposition, sizeof(disposition), "attachment; filename=\"%s\"", file_name);
	if (!libmicrohttpd.MHD_add_response_header(response, "Content-Disposition", disposition))
		libmicrohttpd.MHD_destroy_response(TAKE(response));
	return queue(connection, MHD_HTTP_OK, content_type, response);
}

enum MHD_Result response_send_redirect(struct MHD_Connection *connection, const char *path)
{
	struct MHD_Response *response = copy_of(BYTES_LITERAL(""));
	if (response && !libmicrohttpd.MHD_add_response_header(response, "Location", path))
		libmicrohttpd.MHD_destroy_response(TAKE(response));
	return queue(connection, MHD_HTTP_SEE_OTHER, "text/plain", response);
}

static struct symfold_error *describe_failure(const char *message, struct buffer *out)
{
	SCOPED(output_destroy) struct output *output = NULL;
	TRY(output_open_buffer(out, &output));
	struct json json = {output};
	json_begin_object(&json, NULL);
	json_string(&json, "error", message);
	if (!strncmp(message, "--", 2))
		json_bytes(&json, "parameter", bytes_of(message + 2, strcspn(message + 2, ": ")));
	json_end_object(&json);
	return output_finish(output);
}

enum MHD_Result response_send_failure(struct MHD_Connection *connection, unsigned status,
				      const char *message)
{
	SCOPED_VALUE(buffer_deinit) struct buffer body = {0};
	SCOPED(error_destroy) struct symfold_error *err = describe_failure(message, &body);
	return err ? MHD_NO
		   : queue(connection, status, JSON_CONTENT_TYPE, copy_of(buffer_bytes(&body)));
}

enum MHD_Result response_send_error(struct MHD_Connection *connection, struct symfold_error *err)
{
	unsigned status = MHD_HTTP_INTERNAL_SERVER_ERROR;
	if (error_is(err, ERROR_USAGE) || error_is(err, ERROR_UNSUPPORTED))
		status = MHD_HTTP_BAD_REQUEST;
	else if (error_is(err, ERROR_CANCELLED))
		status = HTTP_CLIENT_CLOSED_REQUEST;
	enum MHD_Result result = response_send_failure(connection, status, error_message(err));
	error_destroy(err);
	return result;
}
