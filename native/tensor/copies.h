// Copies a part of a matrix into working memory, where each row is filled up with zeros to whole vectors.
#pragma once

#include "lanes.h"

// `to` gets a row for each of the `columns`.
inline void transpose(Strided from, size_t rows, size_t columns, Strided to) {
  for (size_t row = 0; row < rows; row += kLanes) {
    for (size_t column = 0; column < columns; column += kLanes) {
      Vec square[kLanes];
      UNROLLED for (size_t i = 0; i < kLanes; i++) {
        square[i] = row + i < rows ? loadPart(from.row(row + i) + column, columns - column) : Vec{};
      }
      transposeSquare(square);
      UNROLLED for (size_t i = 0; i < kLanes; i++) {
        if (column + i < columns) store(to.row(column + i) + row, square[i]);
      }
    }
  }
}

inline void copyRows(Strided from, size_t rows, size_t columns, Strided to) {
  for (size_t row = 0; row < rows; row++)
    for (size_t i = 0; i < columns; i += kLanes) store(to.row(row) + i, loadPart(from.row(row) + i, columns - i));
}

// The same where the numbers of a row are `gap` apart.
inline void copyMatrix(Strided from, ptrdiff_t gap, size_t rows, size_t columns, Strided to) {
  if (gap == 1) return copyRows(from, rows, columns, to);
  if (from.stride == 1) return transpose({from.data, gap}, columns, rows, to);
  for (size_t row = 0; row < rows; row++)
    for (size_t i = 0; i < roundUp(columns, kLanes); i++) to.row(row)[i] = i < columns ? from.row(row)[i * gap] : 0;
}
