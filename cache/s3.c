#include "cache/s3.h"

#include "base/file.h"
#include "base/text.h"
#include "cache/environment.h"
#include "cache/name.h"

struct keys {
	struct bytes id, secret, token;
};

static struct keys parse_profile(struct bytes text, const char *profile)
{
	struct keys keys = {0};
	bool inside = false;
	while (text.size) {
		struct bytes line = text_trim(text_split(&text, '\n'));
		if (bytes_starts_with(line, "["))
			inside = bytes_is(bytes_without_suffix(bytes_skip(line, 1), "]"), profile);
		struct bytes name = text_trim(text_split(&line, '='));
		if (inside && bytes_is(name, "aws_access_key_id"))
			keys.id = text_trim(line);
		if (inside && bytes_is(name, "aws_secret_access_key"))
			keys.secret = text_trim(line);
		if (inside && bytes_is(name, "aws_session_token"))
			keys.token = text_trim(line);
	}
	return keys;
}

static struct symfold_error *set_keys(struct endpoint *endpoint, const char *region)
{
	struct keys keys = {bytes_of_string(getenv("AWS_ACCESS_KEY_ID")),
			    bytes_of_string(getenv("AWS_SECRET_ACCESS_KEY")),
			    bytes_of_string(getenv("AWS_SESSION_TOKEN"))};
	SCOPED_VALUE(file_unmap) struct bytes file = {0};
	if (!keys.id.size) {
		SCOPED_VALUE(buffer_deinit) struct buffer usual = {0};
		environment_user_path(NULL, ".aws", "credentials", &usual);
		error_destroy(file_map_path(environment_get("AWS_SHARED_CREDENTIALS_FILE")
						    ?: buffer_string(&usual),
					    &file));
		keys = parse_profile(file, environment_get("AWS_PROFILE") ?: "default");
	}
	if (!keys.id.size)
		return NULL;
	if (!keys.secret.size)
		return error_create(ERROR_USAGE, "the AWS access key has no secret key");
	TRY(arena_copy(&endpoint->arena, keys.id, &endpoint->user));
	TRY(arena_copy(&endpoint->arena, keys.secret, &endpoint->password));
	TRY(arena_printf(&endpoint->arena, &endpoint->aws_scope, "aws:amz:%s:s3", region));
	if (keys.token.size)
		TRY(endpoint_add_header(endpoint, "x-amz-security-token: ", keys.token));
	// AWS insists on this header, which libcurl 7.88 does not add.
	return endpoint_add_header(endpoint,
				   "x-amz-content-sha256: ", BYTES_LITERAL("UNSIGNED-PAYLOAD"));
}

struct symfold_error *s3_configure(const char *location, struct endpoint *endpoint)
{
	struct bytes prefix = bytes_skip(bytes_of_string(location), strlen("s3://"));
	struct bytes bucket = text_split(&prefix, '/');
	const char *region =
		environment_get("AWS_REGION") ?: environment_get("AWS_DEFAULT_REGION") ?: "us-east-1";
	const char *custom =
		environment_get("AWS_ENDPOINT_URL_S3") ?: environment_get("AWS_ENDPOINT_URL");

	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	if (custom)
		buffer_printf(&url, "%.*s/",
			      BYTES_FORMAT(bytes_without_suffix(bytes_of_string(custom), "/")));
	else if (bytes_find(bucket, '.') < bucket.size) // the wildcard certificate would not match
		buffer_printf(&url, "https://s3.%s.amazonaws.com/", region);
	bool bucket_is_host = !buffer_size(&url);
	if (bucket_is_host)
		buffer_append_string(&url, "https://");
	name_append_encoded(&url, bucket, "");
	if (bucket_is_host)
		buffer_printf(&url, ".s3.%s.amazonaws.com", region);
	if (prefix.size) {
		buffer_append_char(&url, '/');
		name_append_encoded(&url, prefix, "/");
	}
	TRY(buffer_check(&url));
	TRY(arena_copy(&endpoint->arena, buffer_bytes(&url), &endpoint->url));
	endpoint->ca_file = environment_get("AWS_CA_BUNDLE") ?: endpoint->ca_file;
	return set_keys(endpoint, region);
}

struct bytes s3_error_code(struct bytes body)
{
	static const char tag[] = "<Code>";
	const uint8_t *start = body.size ? memmem(body.data, body.size, tag, strlen(tag)) : NULL;
	if (!start)
		return BYTES_LITERAL("");
	struct bytes code = bytes_skip(body, (size_t)(start - body.data) + strlen(tag));
	return bytes_head(code, MIN_OF(bytes_find(code, '<'), 64));
}

const char *s3_explain_lasting_error(struct bytes code)
{
	static const struct {
		const char *code, *meaning;
	} errors[] = {
		{"NoSuchBucket", "there is no such bucket"},
		{"InvalidAccessKeyId", "the access key is unknown"},
		{"SignatureDoesNotMatch", "the secret key is wrong"},
		{"ExpiredToken", "the session token has expired"},
		{"InvalidToken", "the session token is wrong"},
		{"RequestTimeTooSkewed", "this machine's clock is wrong"},
		{"PermanentRedirect", "the bucket is in another region; set AWS_REGION"},
		{"AuthorizationHeaderMalformed",
		 "the bucket may be in another region; set AWS_REGION"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(errors); i++) {
		if (bytes_is(code, errors[i].code))
			return errors[i].meaning;
	}
	return NULL;
}
