// The matrix of link scores.
#pragma once

#include "link-tiles.h"

inline void score(const Links& links, float* matrix, const Call& call) {
  const size_t heads = links.heads.count, tails = links.tails.count;
  preferHugePages(matrix, heads * tails * sizeof *matrix);
  const auto write = [=](size_t head, size_t tail, Vec first, Vec second) {
    float* out = matrix + head * tails + tail;
    if (tail + kPanel <= tails) {
      store(out, first);
      store(out + kLanes, second);
    } else {
      const Vec both[] = {first, second};
      std::memcpy(out, both, (tails - tail) * sizeof *out);
    }
  };
  withForm(links.space.model, [&]<class Form>(Form) {
    constexpr size_t kHeads = LinkTiles<Form>::kHeads, kPanels = 2048;
    const LinkTiles<Form> tiles(links, call);
    const size_t across = ceilDiv(tiles.panels(), kPanels), parts = ceilDiv(heads, kHeads) * across;
    call.forEach(parts, [&](size_t part) {
      const size_t head = part / across * kHeads, panel = part % across * kPanels;
      tiles.visit(head, std::min(heads, head + kHeads), panel, std::min(tiles.panels(), panel + kPanels), call, write);
      call.finished(double(part) / parts, double(part + 1) / parts);
    });
  });
}
