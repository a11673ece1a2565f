/* Draws a plot in characters, or as SVG. The vertical scale is linear for small errors, and logarithmic beyond. */
#include "inspect/plot.h"

#include <inttypes.h>
#include <math.h>

enum { ROWS = 8 };

/* The error that each row stands for, from the lowest. Gives how many there are. */
static size_t levels_of(const Plot *plot, uint64_t levels[ROWS]) {
  const uint64_t top = plot->has_claim && plot->claimed > plot->largest ? plot->claimed : plot->largest;
  const size_t count = top < 1 ? 1 : top < ROWS ? top : ROWS;
  for (size_t i = 0; i < count; i++) {
    const uint64_t scaled = i + 1 == count ? top : (uint64_t)round(pow((double)top, (double)i / (ROWS - 1)));
    levels[i] = scaled > i + 1 && top > ROWS ? scaled : i + 1;
  }
  return count;
}

static const char *level_label(Arena *arena, uint64_t level) {
  return level < 1000000 ? arena_printf(arena, "%" PRIu64, level) : arena_printf(arena, "%.1e", (double)level);
}

/* A tick is left out where it would run into its neighbour. */
static void draw_ticks(Text *text, const Plot *plot) {
  const size_t width = plot->bar_count;
  const size_t last_start =
      width > strlen(plot->ticks[PLOT_TICKS - 1]) ? width - strlen(plot->ticks[PLOT_TICKS - 1]) : 0;
  text_printf(text, "%*s%s", PLOT_MARGIN - 1, "", plot->ticks[0]);
  size_t used = strlen(plot->ticks[0]);
  for (size_t i = 1; i < PLOT_TICKS; i++) {
    const size_t length = strlen(plot->ticks[i]);
    const size_t middle = i * width / (PLOT_TICKS - 1);
    const bool is_last = i + 1 == PLOT_TICKS;
    const size_t start = is_last ? last_start : middle > length / 2 ? middle - length / 2 : 0;
    if (!is_last && (start <= used || start + length >= last_start))
      continue;
    text_printf(text, "%*s%s", start > used ? (int)(start - used) : 1, "", plot->ticks[i]);
    used = start + length;
  }
  text_printf(text, "\n%*s%s\n", PLOT_MARGIN - 1, "", plot->x_label);
}

void draw_text(Text *text, const Plot *plot) {
  uint64_t levels[ROWS];
  text_printf(text, "%s: %s\n", plot->title, plot->y_label);
  for (size_t row = levels_of(plot, levels); row-- > 0;) {
    const bool is_bound = plot->has_claim && levels[row] == plot->claimed;
    text_printf(text, "%*s |", PLOT_MARGIN - 3, level_label(text->arena, levels[row]));
    for (const Bar *bar = plot->bars; bar < plot->bars + plot->bar_count; bar++)
      text_puts(text, bar->error >= levels[row] ? "#" : is_bound ? "-" : " ");
    while (text->data[text->size - 1] == ' ')
      text->size--;
    text_puts(text, "\n");
  }
  text_printf(text, "%*s +", PLOT_MARGIN - 3, "0");
  for (const Bar *bar = plot->bars; bar < plot->bars + plot->bar_count; bar++)
    text_puts(text, bar->broken ? "X" : bar->measured ? "=" : ".");
  text_puts(text, "\n");
  draw_ticks(text, plot);
}

enum { WIDTH = 900, HEIGHT = 420, LEFT = 80, RIGHT = 60, TOP = 40, BOTTOM = 60, LINE = 18 };

static void put_label(Text *text, double x, double y, const char *anchor, const char *label) {
  text_printf(text, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">", x, y, anchor);
  for (label = string_printable(text->arena, string_valid_utf8(text->arena, label)); *label; label++)
    if (string_starts(label, "\xef\xbf\xbe") || string_starts(label, "\xef\xbf\xbf")) { /* XML has neither */
      text_puts(text, "\xef\xbf\xbd");
      label += 2;
    } else if (strchr("<>&", *label)) {
      text_printf(text, "&#%d;", *label);
    } else {
      text_add(text, label, 1);
    }
  text_puts(text, "</text>\n");
}

static double height_of(uint64_t error, uint64_t top) {
  const double share = top > ROWS ? log1p((double)error) / log1p((double)top) : (double)error / (double)top;
  return HEIGHT - BOTTOM - share * (HEIGHT - BOTTOM - TOP);
}

static void put_rule(Text *text, double y, const char *style) {
  text_printf(text, "<path d=\"M%d %.0fH%d\" %s/>\n", LEFT, y, WIDTH - RIGHT, style);
}

void draw_svg(Text *text, const Plot *plot) {
  uint64_t levels[ROWS];
  const size_t count = levels_of(plot, levels);
  const uint64_t top = levels[count - 1];
  const size_t span = WIDTH - LEFT - RIGHT;
  text_printf(text,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" "
              "font-size=\"13\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
              WIDTH, HEIGHT);
  put_label(text, LEFT, TOP - LINE, "start", arena_printf(text->arena, "%s: %s", plot->title, plot->y_label));
  for (size_t i = 0; i <= count; i++) {
    const uint64_t level = i ? levels[i - 1] : 0;
    put_rule(text, height_of(level, top), i ? "stroke=\"#ddd\"" : "stroke=\"black\"");
    put_label(text, LEFT - LINE / 2.0, height_of(level, top) + LINE / 4.0, "end", level_label(text->arena, level));
  }
  for (size_t i = 0; i < plot->bar_count; i++) {
    const Bar *bar = &plot->bars[i];
    const size_t from = i * span / plot->bar_count;
    const double y = bar->broken ? TOP : bar->error ? height_of(bar->error, top) : HEIGHT - BOTTOM - 2;
    if (bar->measured || bar->broken)
      text_printf(text, "<rect x=\"%zu\" y=\"%.0f\" width=\"%zu\" height=\"%.0f\" fill=\"%s\"/>\n", LEFT + from, y,
                  (i + 1) * span / plot->bar_count - from, HEIGHT - BOTTOM - y, bar->broken ? "#c0392b" : "#2e6da4");
  }
  if (plot->has_claim) {
    put_rule(text, height_of(plot->claimed, top), "stroke=\"#d68910\" stroke-dasharray=\"6 4\"");
    put_label(text, WIDTH - RIGHT + 4, height_of(plot->claimed, top) + LINE / 4.0, "start", "claimed");
  }
  for (size_t i = 0; i < PLOT_TICKS; i++)
    put_label(text, LEFT + (double)(i * span) / (PLOT_TICKS - 1), HEIGHT - BOTTOM + LINE, "middle", plot->ticks[i]);
  put_label(text, LEFT + (double)span / 2, HEIGHT - BOTTOM + 2.5 * LINE, "middle", plot->x_label);
  text_puts(text, "</svg>\n");
}
