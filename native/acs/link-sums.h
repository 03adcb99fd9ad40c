// Runs jobs axis by axis. Axes add to a head's sums in a fixed order, so results do not depend on the threads.
#pragma once

#include "axis-sums.h"
#include "keys.h"
#include "mirrored.h"
#include "sort.h"

// A graph's known posts by stance, and its pool.
class GraphTails {
 public:
  explicit GraphTails(const Graph& graph) : byStance_(graph.known.count) {
    size_t accepts = 0, rejects = graph.known.count;
    for (uint32_t i = 0; i < graph.known.count; i++) byStance_[graph.knownStances[i] ? --rejects : accepts++] = i;
    sets_ = {Posts{graph.known.data, accepts, byStance_.data()},
             Posts{graph.known.data, graph.known.count - accepts, byStance_.data() + accepts}, graph.pool};
  }

  const Posts& operator[](size_t set) const { return sets_[set]; }

 private:
  Buffer<uint32_t> byStance_;
  std::array<Posts, kTailSets> sets_;
};

inline Lowering loweringOf(const Graph& graph) {
  return Lowering(graph.space, std::array{graph.agree, graph.disagree}, graph.known);
}

// A dot product needs only its tails' total.
template <class Form>
constexpr bool kSorts = !std::is_same_v<Form, Product>;

template <class Form>
void fillColumn(Column& column, const Keys& keys, const Lowering& lowering, size_t a, Sorter* sorter,
                const Call& call) {
  const bool sorts = sorter && kSorts<Form> && keys.count() > 0;
  if (sorts) sorter->sort(keys.on(a), keys.count(), call);
  column.fill<Form>(sorts ? sorter->keys() : keys.on(a), keys.count(), lowering, lowering.axis(a), call);
}

struct HeldGraph : Held {
  explicit HeldGraph(const Graph& graph) : lowering(loweringOf(graph)), columns(lowering.axes()) {}
  Lowering lowering;
  std::vector<std::array<Column, kTailSets>> columns;  // Sorted, which serves both methods.
};

inline std::unique_ptr<Held> hold(const Graph& graph, const Call& call) {
  auto held = std::make_unique<HeldGraph>(graph);
  const Lowering& lowering = held->lowering;
  const GraphTails tails(graph);
  withForm(graph.space.model, [&]<class Form>(Form) {
    Keys keys;
    Sorter sorter;
    for (size_t set = 0; set < kTailSets; set++) {
      for (size_t a = 0; a < lowering.axes(); a++) {
        if (a % kAxisGroup == 0) keys.lower(lowering, tails[set], Role::Tail, a, call);
        fillColumn<Form>(held->columns[a][set], keys, lowering, a, &sorter, call);
      }
    }
  });
  return held;
}

// The part of a call's progress that a piece of work stands for.
struct Share {
  double from, size;
  double at(double done) const { return from + size * done; }
};

template <class Form>
class JobRunner {
 public:
  JobRunner(const SumJob& job, const Lowering& lowering, const HeldGraph* held, Share share)
      : job_(job), lowering_(lowering), held_(held), share_(share) {}

  void run(float* sums, const Call& call) {
    const size_t numbers = 3 * job_.heads.count;
    // Large jobs share out the work within an axis. Smaller ones have too little there, and take axes side by side.
    const bool sideBySide = call.threads() > 1 && postsOf(job_) <= (1 << 16);
    std::vector<Workspace> workspaces(sideBySide ? kAxisGroup : 1);
    std::optional<GraphTails> tails;
    if (!held_) tails.emplace(job_.graph);

    for (size_t first = 0; first < lowering_.axes(); first += kAxisGroup) {
      const size_t axes = std::min(kAxisGroup, lowering_.axes() - first);
      lowerKeys(tails, first, call);
      if (!sideBySide) {
        for (size_t a = 0; a < axes; a++) addAxis(first + a, workspaces[0], sums, call);
        continue;
      }
      call.forEach(axes, [&](size_t a) {
        float* own = workspaces[a].sums.reserve(numbers);
        std::fill_n(own, numbers, 0);
        addAxis(first + a, workspaces[a], own, call);
      });
      for (size_t a = 0; a < axes; a++) {
        const float* own = workspaces[a].sums.data();
        for (size_t i = 0; i < numbers; i++) sums[i] += own[i];
      }
    }
  }

  static size_t postsOf(const SumJob& job) { return job.heads.count + job.graph.known.count + job.graph.pool.count; }

 private:
  struct Workspace {
    std::array<Column, kTailSets> columns;
    Sorter sorter;
    Buffer<float> sums;
  };

  bool chainsThroughHeads() const { return job_.chain == Chain::Heads; }

  void lowerKeys(const std::optional<GraphTails>& tails, size_t first, const Call& call) {
    headKeys_.lower(lowering_, job_.heads, Role::Head, first, call);
    for (size_t set = 0; tails && set < graphSets(); set++)
      tailKeys_[set].lower(lowering_, (*tails)[set], Role::Tail, first, call);
    if (chainsThroughHeads() && !lowering_.symmetric())
      tailKeys_[kChain].lower(lowering_, job_.heads, Role::Tail, first, call);
  }

  size_t graphSets() const { return job_.chain == Chain::Pool ? kTailSets : kChain; }

  void addAxis(size_t a, Workspace& workspace, float* sums, const Call& call) const {
    const size_t count = job_.heads.count;
    Sorter* sorter = job_.sorted ? &workspace.sorter : nullptr;
    AxisJob axisJob{lowering_, lowering_.axis(a), {}, job_.sorted, headKeys_.on(a), nullptr, nullptr};
    for (size_t set = 0; set < graphSets(); set++) {
      if (!held_) fillColumn<Form>(workspace.columns[set], tailKeys_[set], lowering_, a, sorter, call);
      axisJob.columns[set] = held_ ? &held_->columns[a][set] : &workspace.columns[set];
    }
    const bool mirrors = Form::kBent && !sorter && chainsThroughHeads() && MirroredSums::suits(headKeys_.on(a), count);
    if (chainsThroughHeads() && !mirrors) {
      const Keys& own = lowering_.symmetric() ? headKeys_ : tailKeys_[kChain];
      fillColumn<Form>(workspace.columns[kChain], own, lowering_, a, sorter, call);
      axisJob.columns[kChain] = &workspace.columns[kChain];
      axisJob.ownKeys = own.on(a);
    }
    if (sorter && kSorts<Form>) {
      // If the heads have just been sorted as tails, the sorter still holds them.
      if (!chainsThroughHeads() || !lowering_.symmetric()) sorter->sort(headKeys_.on(a), count, call);
      axisJob.headKeys = sorter->keys();
      axisJob.headOrder = sorter->order();
    }

    const auto finished = [&](double from, double to) {
      call.finished(share_.at((a + from) / lowering_.axes()), share_.at((a + to) / lowering_.axes()));
    };
    call.forChunks(count, job_.sorted ? kMostHeads : kTiledHeads, [&](size_t from, size_t to) {
      addAxisSums<Form>(axisJob, from, to, sums, call);
      if (!mirrors && share_.size > 0) finished(double(from) / count, double(to) / count);
    });
    if (mirrors) {
      const auto take = [=](size_t post, double sum) { sums[3 * post + 2] += Form::kSign * float(sum); };
      MirroredSums(headKeys_.on(a), count, lowering_, a).run(call, take, finished);
    }
  }

  static constexpr size_t kTiledHeads = 192;

  const SumJob& job_;
  const Lowering& lowering_;
  const HeldGraph* held_;
  Share share_;
  Keys headKeys_;
  std::array<Keys, kTailSets> tailKeys_;
};

// Without their signs, floats compare as their bits do, and NaN comes after infinity.
inline void checkValues(const SumJob& job, const Posts& posts, const Call& call) {
  call.forChunks(posts.count * job.graph.space.postWidth(), 1 << 18, [&](size_t from, size_t to) {
    int32_t largest = 0;
    for (size_t i = from; i < to; i++)
      largest = std::max(largest, __builtin_bit_cast(int32_t, posts.data[i]) & INT32_MAX);
    if (largest > __builtin_bit_cast(int32_t, job.limit)) throw std::runtime_error("bad value");
  });
}

inline void runJob(const SumJob& job, const HeldGraph* held, float* sums, Share share, const Call& call) {
  std::optional<Lowering> own;
  const Lowering& lowering = held ? held->lowering : own.emplace(loweringOf(job.graph));
  withForm(job.graph.space.model,
           [&]<class Form>(Form) { JobRunner<Form>(job, lowering, held, share).run(sums, call); });
}

inline void linkSums(std::span<const SumJob> jobs, const Held* held, float* sums, const Call& call) {
  call.forChunks(jobs.size(), 32, [&](size_t from, size_t to) {
    for (const SumJob& job : jobs.subspan(from, to - from)) {
      checkValues(job, job.heads, call);
      if (!held)
        for (const Posts& posts : {job.graph.known, job.graph.pool}) checkValues(job, posts, call);
    }
  });

  std::vector<size_t> starts{0}, small, large;
  for (size_t j = 0; j < jobs.size(); j++) {
    starts.push_back(starts.back() + jobs[j].heads.count);
    const bool isSmall = jobs.size() >= 4 * call.threads() && JobRunner<Distance>::postsOf(jobs[j]) <= 4096;
    (isSmall ? small : large).push_back(j);
  }
  preferHugePages(sums, 3 * starts.back() * sizeof *sums);
  const double perHead = 1.0 / starts.back();
  const auto run = [&](size_t j, double size, const Call& threads) {
    runJob(jobs[j], static_cast<const HeldGraph*>(held), sums + 3 * starts[j], {starts[j] * perHead, size}, threads);
  };
  // Small jobs report once each, since threads would fight over the counter.
  call.forChunks(small.size(), std::clamp<size_t>(small.size() / (16 * call.threads()), 1, 16),
                 [&](size_t from, size_t to) {
                   for (size_t i = from; i < to; i++) {
                     run(small[i], 0, call.alone());
                     call.finished(starts[small[i]] * perHead, starts[small[i] + 1] * perHead);
                   }
                 });
  for (const size_t j : large) run(j, jobs[j].heads.count * perHead, call);
}
