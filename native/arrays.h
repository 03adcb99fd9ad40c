#pragma once

#include <napi.h>

#include <span>

namespace stancegraph {

// A typed array's items, in place. Its buffer may be a shared one.
template <class T>
std::span<T> numbers(Napi::Value array) {
  size_t length = 0;
  void* data = nullptr;
  const napi_status status = napi_get_typedarray_info(array.Env(), array, nullptr, &length, &data, nullptr, nullptr);
  if (status != napi_ok) throw Napi::Error::New(array.Env());
  return {static_cast<T*>(data), length};
}

}  // namespace stancegraph
