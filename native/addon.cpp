// Binds the kernels to Node. src/device/addon.ts describes each function and its arguments.
#include <string>

#include "acs.h"
#include "arrays.h"
#include "buffer.h"
#include "process.h"
#include "program.h"

namespace stancegraph {

namespace {

struct Engine {
  const Kernels& kernels;
  std::unique_ptr<Pool> pool;
};

// Calls share it, so that letting go of a graph cannot pull it from under them.
using HeldSlot = std::shared_ptr<std::unique_ptr<Held>>;

template <class T>
T& unwrap(Napi::Value external) {
  return *external.As<Napi::External<T>>().Data();
}

template <class T>
Napi::Value wrap(Napi::Env env, T* object) {
  return Napi::External<T>::New(env, object, [](Napi::Env, T* owned) { delete owned; });
}

// Reads jobs, which come as a stream of whole numbers and a stream of typed arrays.
class Reader {
 public:
  Reader(Napi::Value words, Napi::Value arrays) : words_(numbers<uint32_t>(words)), arrays_(arrays.As<Napi::Array>()) {}

  bool atEnd() const { return nextWord_ == words_.size(); }

  Graph graph() {
    const Space space = this->space();
    return {space, floats(), floats(), posts(space), array<uint8_t>().data(), word() ? posts(space) : Posts{}};
  }

  SumJob sumJob() {
    const Graph graph = this->graph();
    return {graph, posts(graph.space), Chain(word()), word() != 0, float(word())};
  }

  Links links() {
    const Space space = this->space();
    return {space, floats(), posts(space), posts(space)};
  }

 private:
  uint32_t word() { return words_[nextWord_++]; }
  const float* floats() { return array<float>().data(); }

  template <class T>
  std::span<T> array() {
    const auto all = numbers<T>(arrays_.Get(nextArray_++));
    if (all.empty()) throw Napi::Error::New(arrays_.Env(), "an input array was detached during the call");
    return all;
  }

  Space space() {
    const Model model = Model(word());
    return {model, word(), model == Model::TuckER ? floats() : nullptr};
  }

  Posts posts(const Space& space) {
    const auto all = array<float>();
    return {all.data(), all.size() / space.postWidth()};
  }

  std::span<uint32_t> words_;
  Napi::Array arrays_;
  size_t nextWord_ = 0;
  uint32_t nextArray_ = 0;
};

using Work = std::function<void(const Call&)>;

std::string failureOf(const Work& work, const Call& call) {
  try {
    work(call);
    return "";
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

struct Pending {
  Napi::Promise::Deferred deferred;
  Napi::Reference<Napi::Array> arguments;  // Keeps the engine and every array alive.
  Control& control;
  Work work;
  std::string failure{};
  std::mutex running{};
  std::condition_variable ended{};
  bool done = false;
};

// Runs when the work has ended, or earlier if Node is shutting this thread down.
void settle(Napi::Env env, Pending* raw) {
  const std::unique_ptr<Pending> pending(raw);
  pending->control.stop = 1;
  std::unique_lock lock(pending->running);
  pending->ended.wait(lock, [&] { return pending->done; });
  lock.unlock();
  try {
    pending->deferred.Resolve(Napi::String::New(env, pending->failure));
  } catch (const Napi::Error&) {
    // JavaScript can no longer run, so there is nobody left to tell.
  }
}

// info[0] is the engine and info[1] the control array. Without one, the work is done before this returns.
Napi::Value run(const Napi::CallbackInfo& info, Work work) {
  const Napi::Env env = info.Env();
  if (info[1].IsUndefined()) {
    Control control{};
    return Napi::String::New(env, failureOf(work, Call(nullptr, control)));
  }
  Napi::Array arguments = Napi::Array::New(env, info.Length());
  for (uint32_t i = 0; i < info.Length(); i++) arguments[i] = info[i];
  Control& control = *reinterpret_cast<Control*>(numbers<int32_t>(info[1]).data());
  auto* pending = new Pending{Napi::Promise::Deferred(env), Napi::Persistent(arguments), control, std::move(work)};
  // It keeps the event loop alive, and releasing it brings `settle` back to this thread.
  const auto bridge = Napi::ThreadSafeFunction::New(env, Napi::Function(), "stancegraph", 0, 1,
                                                    [=](Napi::Env env) { settle(env, pending); });
  const auto end = [=](std::string failure) {
    std::lock_guard lock(pending->running);
    pending->failure = std::move(failure);
    bridge.Release();
    pending->done = true;
    pending->ended.notify_one();
  };
  Pool* pool = unwrap<Engine>(info[0]).pool.get();
  try {
    pool->submit([=] { end(failureOf(pending->work, Call(pool, pending->control))); });
  } catch (const std::exception& error) {
    end(std::string("cannot start a thread: ") + error.what());
  }
  return pending->deferred.Promise();
}

const Kernels& kernelsOf(const Napi::CallbackInfo& info) { return unwrap<Engine>(info[0]).kernels; }

Napi::Value open(const Napi::CallbackInfo& info) {
  const Kernels& kernels = *availableKernels().at(info[0].As<Napi::Number>().Uint32Value());
  return wrap(info.Env(), new Engine{kernels, std::make_unique<Pool>(info[1].As<Napi::Number>().Uint32Value())});
}

void close(const Napi::CallbackInfo& info) { unwrap<Engine>(info[0]).pool.reset(); }

void adviseHugePages(const Napi::CallbackInfo& info) {
  const auto bytes = numbers<uint8_t>(info[0]);
  preferHugePages(bytes.data(), bytes.size());
}

Napi::Value newSlot(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), new HeldSlot(std::make_shared<std::unique_ptr<Held>>()));
}

void emptySlot(const Napi::CallbackInfo& info) { unwrap<HeldSlot>(info[0]).reset(); }

Napi::Value hold(const Napi::CallbackInfo& info) {
  return run(info, [&kernels = kernelsOf(info), graph = Reader(info[2], info[3]).graph(),
                    slot = unwrap<HeldSlot>(info[4])](const Call& call) { *slot = kernels.hold(graph, call); });
}

Napi::Value linkSums(const Napi::CallbackInfo& info) {
  std::vector<SumJob> jobs;
  for (Reader reader(info[2], info[3]); !reader.atEnd();) jobs.push_back(reader.sumJob());
  return run(info, [&kernels = kernelsOf(info), jobs = std::move(jobs), sums = numbers<float>(info[4]).data(),
                    slot = info[5].IsUndefined() ? nullptr : unwrap<HeldSlot>(info[5])](const Call& call) {
    kernels.linkSums(jobs, slot ? slot->get() : nullptr, sums, call);
  });
}

Napi::Value score(const Napi::CallbackInfo& info) {
  return run(info, [&kernels = kernelsOf(info), links = Reader(info[2], info[3]).links(),
                    matrix = numbers<float>(info[4]).data()](const Call& call) { kernels.score(links, matrix, call); });
}

Napi::Value topK(const Napi::CallbackInfo& info) {
  return run(info, [&kernels = kernelsOf(info), links = Reader(info[2], info[3]).links(),
                    indices = numbers<uint32_t>(info[4]), scores = numbers<float>(info[5])](const Call& call) {
    kernels.topK(links, indices.size() / links.heads.count, indices.data(), scores.data(), call);
  });
}

Napi::Value silently(const Napi::CallbackInfo& info) {
  const Silence silence;
  return info[0].As<Napi::Function>().Call({});
}

size_t whole(Napi::Value number) { return number.As<Napi::Number>().Int64Value(); }

Napi::Value newRunner(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), new Runner(*availableTensorKernels().at(whole(info[0])), info[1].ToBoolean()));
}

Napi::Value packedSize(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), unwrap<Runner>(info[0]).packedSize(whole(info[1]), whole(info[2])));
}

Napi::Value runProgram(const Napi::CallbackInfo& info) {
  const auto words = numbers<double>(info[3]);
  Program program{{words.begin(), words.end()}, {}, whole(info[5])};
  const auto arrays = info[4].As<Napi::Array>();
  for (uint32_t i = 0, count = arrays.Length(); i < count; i++) program.arrays.push_back(numbers<float>(arrays.Get(i)));
  return run(info, [&runner = unwrap<Runner>(info[2]), program = std::move(program)](const Call& call) {
    runner.run(program, call);
  });
}

void freeScratch(const Napi::CallbackInfo& info) { unwrap<Runner>(info[0]).freeScratch(); }

template <class Table>
Napi::Array namesOf(Napi::Env env, const std::vector<const Table*>& tables) {
  Napi::Array names = Napi::Array::New(env);
  for (const Table* table : tables) names[names.Length()] = table->instructionSet;
  return names;
}

void trim(const Napi::CallbackInfo&) { trimMemory(); }

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports["instructionSets"] = namesOf(env, availableKernels());
  exports["tensorInstructionSets"] = namesOf(env, availableTensorKernels());
  exports["open"] = Napi::Function::New<open>(env);
  exports["close"] = Napi::Function::New<close>(env);
  exports["preferHugePages"] = Napi::Function::New<adviseHugePages>(env);
  exports["newSlot"] = Napi::Function::New<newSlot>(env);
  exports["emptySlot"] = Napi::Function::New<emptySlot>(env);
  exports["hold"] = Napi::Function::New<hold>(env);
  exports["linkSums"] = Napi::Function::New<linkSums>(env);
  exports["score"] = Napi::Function::New<score>(env);
  exports["topK"] = Napi::Function::New<topK>(env);
  exports["silently"] = Napi::Function::New<silently>(env);
  exports["newRunner"] = Napi::Function::New<newRunner>(env);
  exports["packedSize"] = Napi::Function::New<packedSize>(env);
  exports["runProgram"] = Napi::Function::New<runProgram>(env);
  exports["freeScratch"] = Napi::Function::New<freeScratch>(env);
  exports["trimMemory"] = Napi::Function::New<trim>(env);
  return exports;
}

}  // namespace

NODE_API_MODULE(stancegraph, init)

}  // namespace stancegraph
