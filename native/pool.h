// An engine's threads. They run whole calls, and help with the loops inside calls when they have none.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace stancegraph {

class Pool {
 public:
  explicit Pool(size_t size) : size_(size) {}
  ~Pool();

  size_t size() const { return size_; }

  // The threads that neither run a call nor are about to.
  size_t idle() const { return size_ - std::min(size_, runningCalls_ + waitingCalls_); }

  // Queues a call, which must not throw. The first one starts the threads.
  void submit(std::function<void()> call);

  // Runs body(0) to body(count - 1) on this thread and on idle ones, and rethrows what any of them threw.
  void forEach(size_t count, const std::function<void(size_t)>& body);

 private:
  struct Loop {
    const std::function<void(size_t)>& body;
    const size_t count;
    std::atomic<size_t> next = 0;
    std::atomic<size_t> helpers = 0;
    std::exception_ptr error = nullptr;
  };

  void serve();
  bool step(Loop& loop);
  Loop* openLoop() const;
  void announce();

  const size_t size_;
  std::mutex mutex_;
  std::condition_variable workCame_, helperLeft_;
  std::deque<std::function<void()>> calls_;
  std::vector<Loop*> loops_;
  std::vector<std::thread> threads_;
  std::atomic<size_t> waitingCalls_ = 0, runningCalls_ = 0, announcements_ = 0;
  bool closing_ = false;
};

}  // namespace stancegraph
