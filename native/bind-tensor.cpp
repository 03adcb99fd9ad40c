// Binds an encoder's steps to Node. `Layers` in src/engine/native/addon.ts describes them.
#include <algorithm>
#include <memory>
#include <numeric>

#include "arrays.h"
#include "tensor.h"
#include "pool.h"

namespace stancegraph {
namespace {

using Info = const Napi::CallbackInfo&;

// An instruction set's kernels, and the threads that help the caller with them.
struct Crew {
  const Layers& layers;
  std::unique_ptr<Pool> helpers;
};

const Layers& layersOf(Info info) { return static_cast<const Crew*>(info.Data())->layers; }

// Cuts `count` into equal pieces, as many for each thread. A piece is a multiple of `unit`, and about `most` or less.
void share(Info info, size_t count, size_t unit, size_t most, auto body) {
  Pool* const helpers = static_cast<const Crew*>(info.Data())->helpers.get();
  if (!helpers) return body(Range{0, count});
  const auto parts = [](size_t whole, size_t part) { return (whole + part - 1) / part; };
  const size_t threads = helpers->size() + 1;
  const size_t size = parts(count, parts(count, most * threads) * threads * unit) * unit;
  helpers->forEach(parts(count, size), [&](size_t i) { body(Range{i * size, std::min(count, (i + 1) * size)}); });
}

// No kernel's numbers depend on where the rows are cut. Tiles of 3, 4 and 6 rows all fit in 12.
void shareRows(Info info, Matrix out, auto body) { share(info, out.rows, 12, 96, body); }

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

Matrix sameShape(Napi::Value tensor, Matrix like) {
  const Matrix given = matrix(tensor);
  check(tensor.Env(), given.rows == like.rows && given.columns == like.columns);
  return given;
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
  const void* weights = packed(info, info[1], out.columns, x.columns);
  const bool gelu = info[2].ToBoolean();
  shareRows(info, out, [&](Range rows) { layersOf(info).linear(x.part(rows), weights, gelu, out.part(rows)); });
}

void multiply(Info info) {
  const Matrix a = matrix(info[0]), b = matrix(info[1]), out = matrix(info[2]);
  const bool add = info[3].ToBoolean();
  check(info.Env(), a.rows == out.rows && a.columns == b.rows && b.columns == out.columns);
  shareRows(info, out, [&](Range rows) {
    layersOf(info).multiply({a.row(rows.from), a.columns}, 1, rows.to - rows.from, b.rows, {b.data, b.columns},
                            b.columns, {out.row(rows.from), out.columns}, add);
  });
}

void sumOuterProducts(Info info) {
  const Matrix a = matrix(info[0]), b = matrix(info[1]), out = matrix(info[2]);
  check(info.Env(), a.rows == b.rows && a.columns == out.rows && b.columns == out.columns);
  // A few rows at a time: rows of a wide matrix fall on the same sets of the cache.
  constexpr size_t kDepth = 24;
  share(info, out.rows, 16, out.rows, [&](Range rows) {
    for (size_t at = 0; at < a.rows; at += kDepth) {
      layersOf(info).multiply({a.row(at) + rows.from, 1}, a.columns, rows.to - rows.from, std::min(kDepth, a.rows - at),
                              {b.row(at), b.columns}, b.columns, {out.row(rows.from), out.columns}, at > 0);
    }
  });
}

template <auto Kernel>
void elementwise(Info info) {
  const Matrix x = matrix(info[0]), out = sameShape(info[1], x);
  shareRows(info, out, [&](Range rows) {
    (layersOf(info).*Kernel)({x.row(rows.from), x.row(rows.to)}, out.row(rows.from));
  });
}

Napi::Value field(Napi::Value object, const char* name) { return object.As<Napi::Object>().Get(name); }

std::vector<const float*> termsOf(Napi::Value list, Matrix like) {
  const auto given = list.As<Napi::Array>();
  check(list.Env(), given.Length() > 0);
  std::vector<const float*> terms;
  for (uint32_t i = 0; i < given.Length(); i++) terms.push_back(sameShape(given[i], like).data);
  return terms;
}

Norm normOf(Napi::Value norm, Terms terms, size_t width) {
  return {terms, vector(field(norm, "gain"), width), vector(field(norm, "bias"), width), real(field(norm, "epsilon"))};
}

void normalise(Info info) {
  const Matrix out = matrix(info[1]);
  const auto terms = termsOf(field(info[0], "terms"), out);
  const Norm norm = normOf(info[0], terms, out.columns);
  shareRows(info, out, [&](Range rows) { layersOf(info).normalise(norm, rows, out); });
}

void normaliseBack(Info info) {
  const Matrix out = matrix(info[2]);
  const auto terms = termsOf(field(info[0], "terms"), out), gradients = termsOf(info[1], out);
  const Norm norm = normOf(info[0], terms, out.columns);
  shareRows(info, out, [&](Range rows) { layersOf(info).normaliseBack(norm, rows, gradients, out); });
}

Attention attentionOf(Napi::Value given) {
  const auto part = [&](const char* name) { return field(given, name); };
  const Attention a{matrix(part("queries")),        matrix(part("keys")),
                    matrix(part("values")),         numbers<uint32_t>(part("lengths")),
                    whole(part("heads")),           real(part("factor")),
                    part("causal").ToBoolean(),     matrix(part("distanceKeys")),
                    matrix(part("distanceQueries"))};
  const size_t tokens = std::accumulate(a.lengths.begin(), a.lengths.end(), size_t(0)), width = a.queries.columns;
  check(given.Env(), a.heads > 0 && width % a.heads == 0 && a.keys.rows == tokens && a.values.rows == tokens &&
                         (a.queries.rows == tokens || a.queries.rows == a.lengths.size()));
  for (const Matrix m : {a.keys, a.values, a.distanceKeys, a.distanceQueries})
    check(given.Env(), m.rows == 0 || m.columns == width);
  check(given.Env(),
        a.distanceKeys.rows == a.distanceQueries.rows && (a.distanceKeys.rows == 0 || a.queries.rows == tokens));
  for (const size_t length : a.lengths)
    check(given.Env(), length > 0 && (a.distanceKeys.rows == 0 || 2 * length <= a.distanceKeys.rows));
  return a;
}

void attend(Info info) {
  const Attention a = attentionOf(info[0]);
  const Matrix out = sameShape(info[1], a.queries);
  share(info, a.heads, 1, 2, [&](Range heads) { layersOf(info).attend(a, heads, out); });
}

void attendBack(Info info) {
  const Attention a = attentionOf(info[0]);
  const AttentionGradients gradients{sameShape(info[1], a.queries), sameShape(info[2], a.queries),
                                     sameShape(info[3], a.keys), sameShape(info[4], a.values)};
  share(info, a.heads, 1, 2, [&](Range heads) { layersOf(info).attendBack(a, heads, gradients); });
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

void dismiss(Info info) { static_cast<Crew*>(info.Data())->helpers.reset(); }

Napi::Object bind(Napi::Env env, const Layers& layers, size_t threads);

Napi::Value withThreads(Info info) { return bind(info.Env(), layersOf(info), whole(info[0])); }

Napi::Object bind(Napi::Env env, const Layers& layers, size_t threads) {
  const auto crew = std::make_shared<Crew>(Crew{layers, threads > 1 ? std::make_unique<Pool>(threads - 1) : nullptr});
  if (crew->helpers) crew->helpers->submit([] {});
  Napi::Object bound = Napi::Object::New(env);
  // Unless dismissed, the threads end when the last of these functions is collected.
  const auto define = [&](const char* name, auto function) {
    bound[name] = Napi::Function::New(
        env, [crew, function](Info info) { return function(info); }, name, crew.get());
  };
  bound["instructionSet"] = layers.instructionSet;
  define("withThreads", withThreads);
  define("dismiss", dismiss);
  define("packedBytes", packedBytes);
  define("pack", pack);
  define("linear", linear);
  define("multiply", multiply);
  define("sumOuterProducts", sumOuterProducts);
  define("activate", elementwise<&Layers::activate>);
  define("activateBack", elementwise<&Layers::activateBack>);
  define("normalise", normalise);
  define("normaliseBack", normaliseBack);
  define("attend", attend);
  define("attendBack", attendBack);
  define("sumOfSquares", sumOfSquares);
  define("adamStep", adamStep);
  return bound;
}

}  // namespace

Napi::Array bindLayers(Napi::Env env) {
  Napi::Array all = Napi::Array::New(env);
  for (const Layers* layers : availableLayers()) all[all.Length()] = bind(env, *layers, 1);
  return all;
}

}  // namespace stancegraph
