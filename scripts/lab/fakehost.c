/* fakehost: makes libibumad and ibmon see the tree under $FAKEHOST_ROOT as this host's adapters.
 *
 * It is for what ibsim cannot show: no adapter, Ethernet ports, a missing module, a forbidden device.
 * Opening a umad device always fails with EACCES, so nothing can reach a real adapter through it.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *moved(const char *path)
{
	static __thread char buffer[PATH_MAX];
	if (strncmp(path, "/sys/class/infiniband", strlen("/sys/class/infiniband")))
		return path;
	snprintf(buffer, sizeof buffer, "%s%s", getenv("FAKEHOST_ROOT"), path);
	return buffer;
}

int open(const char *path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if (!strncmp(path, "/dev/infiniband", strlen("/dev/infiniband"))) {
		errno = EACCES;
		return -1;
	}
	return REAL(open)(moved(path), flags, mode);
}

/* Rust opens files by this name. */
int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path)
{
	DIR *(*real)(const char *) = dlsym(RTLD_NEXT, "opendir");
	return real(moved(path));
}

int scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
	    int (*compare)(const struct dirent **, const struct dirent **))
{
	return REAL(scandir)(moved(path), entries, filter, compare);
}

ssize_t readlink(const char *path, char *target, size_t size)
{
	return REAL(readlink)(moved(path), target, size);
}
