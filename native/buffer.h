// Memory for kernels: not zeroed, padded for whole-vector access, and on huge pages when large.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace stancegraph {

// Saves most page faults on first use, and most TLB misses when sorting and scattering.
inline void preferHugePages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  constexpr uintptr_t kHuge = 2 << 20;
  const uintptr_t from = (uintptr_t(data) + kHuge - 1) & -kHuge, to = (uintptr_t(data) + bytes) & -kHuge;
  if (from < to) madvise(reinterpret_cast<void*>(from), to - from, MADV_HUGEPAGE);
#endif
}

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
    data_.reset(static_cast<T*>(std::malloc(bytes)));
    if (!data_) throw std::bad_alloc();
    preferHugePages(data(), bytes);
    capacity_ = count;
    return data();
  }

  T* data() const { return data_.get(); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace stancegraph
