/* outlive: keeps ibsim alive when a client is killed between asking for a slot and getting it.
 *
 * ibsim answers that request by connecting to the client's socket, and exits if that is refused. Told
 * that it succeeded, ibsim treats the client like any other that was killed: it keeps its slot.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	__typeof__(&connect) real = dlsym(RTLD_NEXT, "connect");
	int result = real(fd, address, size);

	return result < 0 && errno == ECONNREFUSED ? 0 : result;
}
