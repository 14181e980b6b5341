#include "read/etl/spool.h"

#include "base/file.h"

enum { MOST_TAIL_BYTES = 4 << 20 };

void spool_deinit(struct spool *spool)
{
	vector_deinit(&spool->tail);
	if (spool->has_file)
		fd_close(&spool->fd);
}

static struct symfold_error *flush(struct spool *spool)
{
	if (!spool->has_file)
		TRY(file_create_temporary(&spool->fd));
	spool->has_file = true;
	TRY(file_write(spool->fd, bytes_of(spool->tail.items, spool->tail.count)));
	spool->bytes_in_file += spool->tail.count;
	spool->tail.count = 0;
	return NULL;
}

struct symfold_error *spool_append(struct spool *spool, struct bytes data, uint64_t *offset_out)
{
	if (spool->tail.count + data.size > MOST_TAIL_BYTES) {
		struct symfold_error *err = flush(spool);
		if (err)
			return error_wrap(err, "writing a temporary file (set TMPDIR to move it)");
	}
	*offset_out = spool->bytes_in_file + spool->tail.count;
	return vector_append(&spool->tail, data.data, data.size);
}

struct symfold_error *spool_read(const struct spool *spool, uint64_t offset, void *data,
				 size_t size)
{
	if (offset >= spool->bytes_in_file) {
		memcpy(data, spool->tail.items + (offset - spool->bytes_in_file), size);
		return NULL;
	}
	size_t got;
	TRY(file_read_at(spool->fd, offset, data, size, &got));
	return got == size ? NULL : error_create(ERROR_SYSTEM, "a temporary file ends early");
}
