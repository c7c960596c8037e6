/* Loaded with LD_PRELOAD, this gives a process the file system of a cluster.

   LOCK_ERRNO  what every lock call fails with; 0 grants them all, as on another node
   NODE        the host name
   kill_at     is counted down by each change to a file, and at 0 the process is killed */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int kill_at;

static int lock(void) {
    errno = atoi(getenv("LOCK_ERRNO"));
    return errno ? -1 : 0;
}

int flock(int file, int operation) { return lock(); }

int fcntl64(int file, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_GETLK) ((struct flock *)argument)->l_type = F_UNLCK;
    if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return lock();
    return REAL(fcntl64)(file, command, argument);
}

int fcntl(int file, int command, ...) __attribute__((alias("fcntl64")));

int gethostname(char *name, size_t size) {
    strncpy(name, getenv("NODE"), size);
    return 0;
}

static void count(void) {
    if (kill_at && --kill_at == 0) raise(SIGKILL);
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset) {
    count();
    return REAL(pwrite64)(file, data, size, offset);
}

int unlink(const char *path) {
    count();
    return REAL(unlink)(path);
}
