// Memory for kernels: not zeroed, padded for whole-vector access, and on huge pages when large.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace stancegraph {

constexpr size_t kHugePage = 2 << 20;

// Saves most page faults on first use, and most TLB misses when sorting and scattering.
inline void preferHugePages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const uintptr_t from = (uintptr_t(data) + kHugePage - 1) & -kHugePage, to = (uintptr_t(data) + bytes) & -kHugePage;
  if (from < to) madvise(reinterpret_cast<void*>(from), to - from, MADV_HUGEPAGE);
#endif
}

// Large blocks are mapped, since malloc would keep hundreds of megabytes of them for each thread after a call.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kLeastMapped = SIZE_MAX;  // AddressSanitizer watches only malloc.
#else
constexpr size_t kLeastMapped = 2 * kHugePage;
#endif

inline void* allocate(size_t bytes) {
  void* data = bytes < kLeastMapped ? std::malloc(bytes)
                                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (!data || data == MAP_FAILED) throw std::bad_alloc();
  preferHugePages(data, bytes);
  return data;
}

struct Release {
  size_t bytes;
  void operator()(void* data) const { bytes < kLeastMapped ? std::free(data) : void(munmap(data, bytes)); }
};

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t count) { reserve(count); }

  // Makes room for `count` items and one more vector. Growing drops the contents.
  T* reserve(size_t count) {
    if (data_ && count <= capacity_) return data();
    const size_t bytes = count * sizeof(T) + 64;
    data_.reset();
    data_ = {static_cast<T*>(allocate(bytes)), Release{bytes}};
    capacity_ = count;
    return data();
  }

  size_t capacity() const { return data_ ? capacity_ : 0; }
  T* data() const { return data_.get(); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  std::unique_ptr<T, Release> data_;
  size_t capacity_ = 0;
};

// The first address from `data` on where a line of the cache starts. A Buffer has the room for that.
template <class T>
T* onCacheLine(T* data) {
  return reinterpret_cast<T*>((uintptr_t(data) + 63) & -uintptr_t(64));
}

// It lasts as long as its thread.
inline Buffer<float>& threadBuffer() {
  thread_local Buffer<float> buffer;
  return buffer;
}

}  // namespace stancegraph
