#include "pool.h"

#include <algorithm>
#include <chrono>

namespace stancegraph {
namespace {

// Waking a thread takes about as long as the gap between two loops of a call, so look for a moment before sleeping.
template <class Condition>
void lingerUntil(Condition met) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!met() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

Pool::~Pool() {
  {
    std::lock_guard lock(mutex_);
    closing_ = true;
    announce();
  }
  for (auto& thread : threads_) thread.join();
}

void Pool::submit(std::function<void()> call) {
  std::lock_guard lock(mutex_);
  while (threads_.size() < size_) threads_.emplace_back([this] { serve(); });
  calls_.push_back(std::move(call));
  waitingCalls_ = calls_.size();
  announcements_++;
  workCame_.notify_one();
}

void Pool::forEach(size_t count, const std::function<void(size_t)>& body) {
  Loop loop{body, count};
  {
    std::lock_guard lock(mutex_);
    loops_.push_back(&loop);
    announce();
  }
  while (step(loop)) continue;
  lingerUntil([&] { return loop.helpers == 0; });
  std::unique_lock lock(mutex_);
  std::erase(loops_, &loop);
  helperLeft_.wait(lock, [&] { return loop.helpers == 0; });
  if (loop.error) std::rethrow_exception(loop.error);
}

void Pool::announce() {
  announcements_++;
  workCame_.notify_all();
}

bool Pool::step(Loop& loop) {
  const size_t item = loop.next++;
  if (item >= loop.count) return false;
  try {
    loop.body(item);
  } catch (...) {
    loop.next = loop.count;
    std::lock_guard lock(mutex_);
    if (!loop.error) loop.error = std::current_exception();
  }
  return true;
}

Pool::Loop* Pool::openLoop() const {
  const auto found = std::find_if(loops_.begin(), loops_.end(), [](Loop* loop) { return loop->next < loop->count; });
  return found == loops_.end() ? nullptr : *found;
}

void Pool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (!calls_.empty()) {
      auto call = std::move(calls_.front());
      calls_.pop_front();
      waitingCalls_ = calls_.size();
      runningCalls_++;
      lock.unlock();
      call();
      runningCalls_--;
      lock.lock();
    } else if (Loop* loop = openLoop()) {
      loop->helpers++;
      lock.unlock();
      // A new call goes first, so that a small one does not wait for a large one to end.
      while (waitingCalls_ == 0 && step(*loop)) continue;
      lock.lock();
      if (--loop->helpers == 0) helperLeft_.notify_all();
    } else if (closing_) {
      return;
    } else {
      const size_t seen = announcements_;
      const auto news = [&] { return announcements_ != seen; };
      lock.unlock();
      lingerUntil(news);
      lock.lock();
      workCame_.wait(lock, news);
    }
  }
}

}  // namespace stancegraph
