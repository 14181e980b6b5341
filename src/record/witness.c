#include "record/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

// The kernel signals the members of a group one by one, and timeout(1) signals its child and then
// the group.
enum { PATIENCE_NS = 20 * 1000 * 1000 };

// It ends with the recorder, however that ends.
static _Noreturn void answer_questions(int fd)
{
	// Whoever signals processes by their name means the recorder.
	prctl(PR_SET_NAME, "signal-witness");
	for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
		close(standard);
	for (uint8_t number; read(fd, &number, 1) == 1;) {
		sigset_t signals;
		sigemptyset(&signals);
		sigaddset(&signals, number);
		bool got_it = sigtimedwait(&signals, NULL, &(struct timespec){0, PATIENCE_NS}) > 0;
		send(fd, &got_it, sizeof(got_it), MSG_NOSIGNAL);
	}
	_exit(0);
}

struct symfold_error *witness_start(struct witness *witness)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start a process");
	SCOPED_VALUE(fd_close) int far_end = ends[1];
	pid_t pid = fork();
	if (pid > 0) {
		*witness = (struct witness){pid, ends[0]};
		return NULL;
	}
	close(ends[0]);
	if (pid < 0)
		return error_errno("cannot start a process");
	answer_questions(far_end);
}

void witness_deinit(struct witness *witness)
{
	if (!witness->pid)
		return;
	close(witness->fd);
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	witness->pid = 0;
}

bool witness_got_signal(const struct witness *witness, int number)
{
	uint8_t question = (uint8_t)number;
	bool got_it;
	return send(witness->fd, &question, 1, MSG_NOSIGNAL) == 1 &&
	       read(witness->fd, &got_it, sizeof(got_it)) == sizeof(got_it) && got_it;
}
