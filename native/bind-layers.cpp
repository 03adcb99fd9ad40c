// Binds an encoder's steps to Node. `Layers` in src/engine/native/addon.ts describes them.
#include <numeric>

#include "arrays.h"
#include "layers.h"

namespace stancegraph {
namespace {

using Info = const Napi::CallbackInfo&;

const Layers& layersOf(Info info) { return *static_cast<const Layers*>(info.Data()); }
size_t whole(Napi::Value value) { return value.As<Napi::Number>().Uint32Value(); }
float real(Napi::Value value) { return value.As<Napi::Number>().FloatValue(); }

// Shapes come from a model's files, and no kernel checks them.
void check(Napi::Env env, bool fits) {
  if (!fits) throw Napi::RangeError::New(env, "the shapes of its weights do not fit each other");
}

Matrix matrix(Napi::Value tensor) {
  if (tensor.IsUndefined()) return {};
  const auto data = numbers<float>(tensor.As<Napi::Object>().Get("data"));
  const size_t rows = whole(tensor.As<Napi::Object>().Get("dims").As<Napi::Array>().Get(0u));
  check(tensor.Env(), rows > 0 && !data.empty() && data.size() % rows == 0);
  return {data.data(), rows, data.size() / rows};
}

float* vector(Napi::Value array, size_t length) {
  check(array.Env(), numbers<float>(array).size() == length);
  return numbers<float>(array).data();
}

void* packed(Info info, Napi::Value array, size_t outputs, size_t inputs) {
  check(info.Env(), numbers<uint8_t>(array).size() == layersOf(info).packedBytes(outputs, inputs));
  return numbers<uint8_t>(array).data();
}

Napi::Value packedBytes(Info info) {
  return Napi::Number::New(info.Env(), layersOf(info).packedBytes(whole(info[0]), whole(info[1])));
}

void pack(Info info) {
  const Matrix weight = matrix(info[0]);
  layersOf(info).pack(weight, vector(info[1], weight.rows), packed(info, info[2], weight.rows, weight.columns));
}

void linear(Info info) {
  const Matrix x = matrix(info[0]), out = matrix(info[3]);
  check(info.Env(), x.rows == out.rows);
  layersOf(info).linear(x, packed(info, info[1], out.columns, x.columns), info[2].ToBoolean(), out);
}

void normalise(Info info) {
  const Matrix out = matrix(info[4]);
  const auto given = info[0].As<Napi::Array>();
  std::vector<const float*> terms;
  for (uint32_t i = 0; i < given.Length(); i++) terms.push_back(vector(given[i], out.rows * out.columns));
  layersOf(info).normalise(terms, vector(info[1], out.columns), vector(info[2], out.columns), real(info[3]), out);
}

void attend(Info info) {
  const auto field = [&](const char* name) { return info[0].As<Napi::Object>().Get(name); };
  const Attention a{matrix(field("queries")),        matrix(field("keys")),
                    matrix(field("values")),         numbers<uint32_t>(field("lengths")),
                    whole(field("heads")),           real(field("factor")),
                    field("causal").ToBoolean(),     matrix(field("distanceKeys")),
                    matrix(field("distanceQueries"))};
  const Matrix out = matrix(info[1]);
  const size_t tokens = std::accumulate(a.lengths.begin(), a.lengths.end(), size_t(0));
  check(info.Env(), a.heads > 0 && out.columns % a.heads == 0 && a.keys.rows == tokens && a.values.rows == tokens &&
                        out.rows == a.queries.rows && (out.rows == tokens || out.rows == a.lengths.size()));
  for (const Matrix m : {a.queries, a.keys, a.values, a.distanceKeys, a.distanceQueries})
    check(info.Env(), m.rows == 0 || m.columns == out.columns);
  for (const size_t length : a.lengths)
    check(info.Env(), length > 0 && (a.distanceKeys.rows == 0 || 2 * length <= a.distanceKeys.rows));
  layersOf(info).attend(a, out);
}

Napi::Value sumOfSquares(Info info) {
  return Napi::Number::New(info.Env(), layersOf(info).sumOfSquares(numbers<float>(info[0])));
}

void adamStep(Info info) {
  const auto gradient = numbers<float>(info[0]);
  const auto state = [&](size_t at) { return vector(info[at], gradient.size()); };
  layersOf(info).adamStep(gradient, state(1), state(2), state(3),
                          *reinterpret_cast<AdamFactors*>(vector(info[4], sizeof(AdamFactors) / sizeof(float))));
}

}  // namespace

Napi::Array bindLayers(Napi::Env env) {
  Napi::Array all = Napi::Array::New(env);
  for (const Layers* layers : availableLayers()) {
    void* data = const_cast<Layers*>(layers);
    Napi::Object bound = Napi::Object::New(env);
    bound["instructionSet"] = layers->instructionSet;
    bound["packedBytes"] = Napi::Function::New<packedBytes>(env, "", data);
    bound["pack"] = Napi::Function::New<pack>(env, "", data);
    bound["linear"] = Napi::Function::New<linear>(env, "", data);
    bound["normalise"] = Napi::Function::New<normalise>(env, "", data);
    bound["attend"] = Napi::Function::New<attend>(env, "", data);
    bound["sumOfSquares"] = Napi::Function::New<sumOfSquares>(env, "", data);
    bound["adamStep"] = Napi::Function::New<adamStep>(env, "", data);
    all[all.Length()] = bound;
  }
  return all;
}

}  // namespace stancegraph
