#include "record/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "record/kernel_abi.h"
#include "record/runtimes.h"

enum { GRACE_MS = 1000, LOOK_EVERY_MS = 100, NEVER_STARTED_STATUS = 127 };

static bool is_ignored(int number)
{
	struct sigaction action;
	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

// A JVM prints its threads on SIGQUIT, and programs give the user signals their own meanings.
static bool asks_to_end(const struct target *target, int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP ||
	       (number == SIGQUIT && !target->is_command);
}

// SIGINT is taken even where a shell has had its background jobs ignore it, since scripts end a
// recording with it.
static struct symfold_error *take_signals(struct target *target)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
	sigset_t signals;
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		if (numbers[i] != SIGHUP || !is_ignored(SIGHUP))
			sigaddset(&signals, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, &target->earlier_mask);
	target->has_signals = true;
	target->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	target->stop_fd = eventfd(0, EFD_CLOEXEC);
	return target->signal_fd < 0 || target->stop_fd < 0 ? error_errno("cannot wait for signals")
							    : NULL;
}

// These become failed writes, which have their own handling. The command must not inherit that.
static void ignore_failed_writes(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

// Where a standard descriptor was closed, this process holds its number with a placeholder.
static void close_placeholders(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFL) & O_PATH)
			close(fd);
	}
}

// The gate closes by itself if exec succeeds.
static _Noreturn void run_command(const struct target *target, int gate_fd, char *const *command,
				  bool sets_runtimes)
{
	char go;
	if (read(gate_fd, &go, 1) != 1)
		_exit(NEVER_STARTED_STATUS);
	sigprocmask(SIG_SETMASK, &target->earlier_mask, NULL);
	close_placeholders();
	if (sets_runtimes)
		runtimes_exec(command);
	else
		execvp(command[0], command);
	int failure = errno;
	send(gate_fd, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(NEVER_STARTED_STATUS);
}

struct symfold_error *target_prepare_command(struct target *target, char *const *command,
					     bool sets_runtimes)
{
	target->is_command = true;
	TRY(take_signals(target));
	TRY(witness_start(&target->witness));
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start a process");
	target->gate_fd = ends[0];
	SCOPED_VALUE(fd_close) int far_end = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno("cannot start a process");
	if (!pid) {
		close(target->gate_fd);
		run_command(target, far_end, command, sets_runtimes);
	}
	target->pid = pid;
	// If it were ignored, the kernel would throw the command's status away.
	signal(SIGCHLD, SIG_DFL);
	ignore_failed_writes();
	return NULL;
}

struct symfold_error *target_prepare_process(struct target *target, pid_t pid, int64_t duration_ns)
{
	target->pid = pid;
	target->duration_ns = duration_ns;
	if (kill(pid, 0) && errno == ESRCH)
		return error_create(ERROR_NOT_FOUND, "there is no process %d", (int)pid);
	if (syscall(SYS_tgkill, pid, pid, 0) && errno == ESRCH)
		return error_create(ERROR_USAGE,
				    "%d is a thread; give its process, which `ps -eT` shows as PID",
				    (int)pid);
	if (pid == getpid())
		return error_create(ERROR_USAGE, "%d is the recorder itself", (int)pid);
#ifdef SYS_pidfd_open
	target->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
#endif
	ignore_failed_writes();
	return take_signals(target);
}

int target_release(struct target *target)
{
	int failure = 0;
	if (send(target->gate_fd, "", 1, MSG_NOSIGNAL) != 1)
		return errno;
	return read(target->gate_fd, &failure, sizeof(failure)) == sizeof(failure) ? failure : 0;
}

void target_stop_recording(const struct target *target)
{
	if (target->stop_fd >= 0)
		eventfd_write(target->stop_fd, 1);
}

// 0 if none is pending.
static int next_signal(struct target *target)
{
	struct signalfd_siginfo signal;
	if (read(target->signal_fd, &signal, sizeof(signal)) != sizeof(signal))
		return 0;
	if (asks_to_end(target, (int)signal.ssi_signo))
		target->ending_signal = (int)signal.ssi_signo;
	return (int)signal.ssi_signo;
}

static void pass_on(const struct target *target, int number)
{
	if (!witness_got_signal(&target->witness, number) || getpgid(target->pid) != getpgrp())
		kill(target->pid, number);
}

static void watch_command(struct target *target)
{
	int64_t stop_ms = 0;
	while (!wait4(target->pid, &target->wait_status, WNOHANG, &target->usage)) {
		int64_t left_ms = stop_ms - clock_steady_ms();
		if (stop_ms && left_ms <= 0)
			target_stop_recording(target);
		poll(&(struct pollfd){.fd = target->signal_fd, .events = POLLIN}, 1,
		     stop_ms && left_ms > 0 ? (int)left_ms : -1);
		for (int number; (number = next_signal(target));) {
			if (number != SIGCHLD)
				pass_on(target, number);
		}
		if (target->ending_signal && !stop_ms)
			stop_ms = clock_steady_ms() + GRACE_MS;
	}
	target->has_ended = true;
}

// Before Linux 5.3 no descriptor tells of a process's end, so it is also looked for.
static void watch_process(struct target *target)
{
	struct pollfd fds[] = {{.fd = target->stop_fd, .events = POLLIN},
			       {.fd = target->process_fd, .events = POLLIN},
			       {.fd = target->signal_fd, .events = POLLIN}};
	int64_t stop_ms = target->duration_ns
				  ? clock_steady_ms() + target->duration_ns / MILLISECOND_NS
				  : INT64_MAX;
	for (int64_t left_ms; (left_ms = stop_ms - clock_steady_ms()) > 0;) {
		poll(fds, ARRAY_LENGTH(fds), (int)MIN_OF(left_ms, LOOK_EVERY_MS));
		next_signal(target);
		if (fds[0].revents || fds[1].revents || target->ending_signal ||
		    (kill(target->pid, 0) && errno == ESRCH))
			return;
	}
}

static void *watch(void *context)
{
	struct target *target = context;
	if (target->is_command)
		watch_command(target);
	else
		watch_process(target);
	target_stop_recording(target);
	return NULL;
}

struct symfold_error *target_watch(struct target *target)
{
	errno = pthread_create(&target->watcher, NULL, watch, target);
	target->is_watched = !errno;
	return errno ? error_errno("cannot start a thread") : NULL;
}

void target_wait(struct target *target)
{
	target_stop_recording(target);
	fd_close(&target->gate_fd);
	if (target->is_watched)
		pthread_join(target->watcher, NULL);
	else if (target->is_command && target->pid && !target->has_ended)
		watch_command(target);
	target->is_watched = false;
}

void target_deinit(struct target *target)
{
	target_wait(target);
	witness_deinit(&target->witness);
	// What came while the file was being finished has been obeyed by that.
	while (target->signal_fd >= 0 && next_signal(target))
		;
	fd_close(&target->signal_fd);
	fd_close(&target->process_fd);
	fd_close(&target->stop_fd);
	if (target->has_signals)
		sigprocmask(SIG_SETMASK, &target->earlier_mask, NULL);
	target->has_signals = false;
}
