// HTTP responses, each with the headers that confine the page.
#ifndef SYMFOLD_VIEWER_RESPONSE_H
#define SYMFOLD_VIEWER_RESPONSE_H

#include "base/bytes.h"
#include "base/lazy/libmicrohttpd.h"

enum MHD_Result response_send(struct MHD_Connection *connection, const char *content_type,
			      struct bytes body);
// Takes the descriptor.
enum MHD_Result response_send_download(struct MHD_Connection *connection, const char *content_type,
				       const char *file_name, int fd);
// JSON with the message and, if that starts with "--NAME", the parameter at fault.
enum MHD_Result response_send_failure(struct MHD_Connection *connection, unsigned status,
				      const char *message);
// The same with the status that suits the error, which it consumes.
enum MHD_Result response_send_error(struct MHD_Connection *connection, struct symfold_error *err);
enum MHD_Result response_send_redirect(struct MHD_Connection *connection, const char *path);

#endif
