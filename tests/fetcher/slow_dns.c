/* Preloaded in place of the resolver: *.good.test is loopback, and *.slow.test fails after a wait.
   No name reaches a real resolver. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
  __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
  struct addrinfo numeric = {0};
  if (hints) numeric = *hints;
  numeric.ai_flags |= AI_NUMERICHOST;
  if (host && strstr(host, ".slow.test")) {
    sleep(atoi(getenv("SLOW_DNS_SECONDS")));
    return EAI_AGAIN;
  }
  return real(host && strstr(host, ".good.test") ? "127.0.0.1" : host, service, &numeric, found);
}
