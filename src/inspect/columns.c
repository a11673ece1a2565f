#include "inspect/inspect.h"

enum { GAP = 2 };

static size_t width_of(const char *cell) {
  size_t width = 0;
  for (; *cell; cell++)
    width += (*cell & 0xc0) != 0x80;
  return width;
}

static size_t used_cells(Strings row) {
  while (row.count && !*row.items[row.count - 1])
    row.count--;
  return row.count;
}

void inspect_columns(Text *text, const char *indent, Rows rows) {
  VEC(size_t) widths = {0};
  EACH (row, rows)
    for (size_t i = 0; i + 1 < row->count; i++) {
      if (i == widths.count)
        PUSH(text->arena, widths, 0);
      widths.items[i] = width_of(row->items[i]) > widths.items[i] ? width_of(row->items[i]) : widths.items[i];
    }
  EACH (row, rows) {
    const size_t count = used_cells(*row);
    text_puts(text, count ? indent : "");
    for (size_t i = 0; i < count; i++) {
      const size_t width = i + 1 < count ? widths.items[i] : 0;
      text_printf(text, "%s%*s", row->items[i], width ? (int)(width + GAP - width_of(row->items[i])) : 0, "");
    }
    text_puts(text, "\n");
  }
}
