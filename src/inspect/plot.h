/* What plot.c measures, for draw.c. */
#ifndef FOIBLE_INSPECT_PLOT_H
#define FOIBLE_INSPECT_PLOT_H

#include "base/text.h"

enum { PLOT_TICKS = 5 };

/* The inputs of one stretch of the range. */
typedef struct {
  uint64_t error; /* the largest */
  bool measured;  /* both sides returned numbers for one of them */
  bool broken;    /* for one of them, just one side threw or gave a NaN */
} Bar;

typedef struct {
  const char *title, *x_label, *y_label;
  const char *ticks[PLOT_TICKS]; /* evenly spaced, from one end of the range to the other */
  Bar *bars;
  size_t bar_count;
  uint64_t largest, claimed;
  bool has_claim;
} Plot;

/* What draw_text needs beside the bars. */
enum { PLOT_MARGIN = 10 };

void draw_text(Text *text, const Plot *plot);
void draw_svg(Text *text, const Plot *plot);

#endif
