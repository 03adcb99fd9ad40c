// What JavaScript cannot ask of its process.
#pragma once

namespace stancegraph {

// While one lives, what this thread writes to C's `stderr` is dropped. Other threads' writes pass, and Node's own
// streams never go through `stderr`. It does nothing outside glibc, which documents that variable as assignable.
class Silence {
 public:
  Silence();
  ~Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
};

// Gives the allocator's free pages back to the system. glibc keeps those of threads that have ended.
void trimMemory();

}  // namespace stancegraph
