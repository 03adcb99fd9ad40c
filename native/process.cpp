#include "process.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace stancegraph {
namespace {

#ifdef __GLIBC__
std::mutex mutex;
thread_local bool silent = false;
int silentThreads = 0;
FILE* original = nullptr;

ssize_t passUnlessSilent(void*, const char* bytes, size_t size) {
  const ssize_t written = silent ? ssize_t(size) : write(STDERR_FILENO, bytes, size);
  return written < 0 ? 0 : written;
}

// Another thread may still hold the stream after a silence, so it is never closed, nor its code unloaded.
FILE* openFilter() {
  Dl_info self;
  if (!dladdr(&original, &self) || !dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) return nullptr;
  FILE* filter = fopencookie(nullptr, "w", {nullptr, passUnlessSilent, nullptr, nullptr});
  if (filter) setvbuf(filter, nullptr, _IONBF, 0);
  return filter;
}
#endif

}  // namespace

Silence::Silence() {
#ifdef __GLIBC__
  static FILE* const filter = openFilter();
  const std::lock_guard lock(mutex);
  silent = true;
  if (silentThreads++ > 0) return;
  original = stderr;
  if (filter) stderr = filter;
#endif
}

Silence::~Silence() {
#ifdef __GLIBC__
  const std::lock_guard lock(mutex);
  silent = false;
  if (--silentThreads == 0) stderr = original;
#endif
}

void trimMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace stancegraph
