/* `:plot`: one parameter varies and the others are fixed. Each bar is the largest error among the inputs sampled in its
 * stretch of the range. A short range is spaced by value, and a wide one by bits, which for floats is logarithmic. */
#include "inspect/plot.h"

#include "inspect/sides.h"
#include "prove/execute/real_text.h"

#include <inttypes.h>
#include <math.h>

enum {
  SAMPLES = 8192,
  FEW_SAMPLES = 8,
  PROBES = 1024,
  SVG_BARS = 380,
  USUAL_COLUMNS = 80,
  LEAST_BARS = 20,
  MOST_BARS = 240
};

typedef struct {
  Inspection *inspection;
  const Check *check;
  Types params;
  Uint128 *fixed; /* a value for each parameter */
  size_t varying;
  const Type *type; /* of that one */
  Uint128 from, to; /* as ranks */
  bool given, by_value;
} Range;

enum { EXTENDED_SHORTFALL = WIDEST - REAL_EXTENDED };

/* Numbers the values of a type in their order. */
static Uint128 rank_of(const Type *type, Uint128 bits) {
  const Uint128 sign = (Uint128)1 << (type->bits - 1);
  if (type == &type_f80) /* whose leading bit would leave gaps */
    return rank_of(&type_f128, real_from_stored(bits, REAL_EXTENDED) << EXTENDED_SHORTFALL);
  if (type->kind == TYPE_FLOAT)
    return bits & sign ? ~bits & (sign - 1) : bits | sign;
  return type->is_signed ? bits ^ sign : bits;
}

static Uint128 bits_of(const Type *type, Uint128 rank) {
  const Uint128 sign = (Uint128)1 << (type->bits - 1);
  if (type == &type_f80)
    return real_to_stored(bits_of(&type_f128, rank) >> EXTENDED_SHORTFALL, REAL_EXTENDED);
  if (type->kind == TYPE_FLOAT)
    return rank & sign ? rank & ~sign : (~rank & (sign - 1)) | sign;
  return rank_of(type, rank);
}

static double value_of(const Type *type, Uint128 bits) {
  const unsigned format = real_format_of(type);
  return real_value(real_from_stored(bits, format), format);
}

static double real_at(const Range *range, Uint128 rank) { return value_of(range->type, bits_of(range->type, rank)); }

/* The value at `share` of the way, from 0 to 1. */
static Uint128 value_at(const Range *range, double share) {
  const Uint128 span = range->to - range->from;
  const long double offset = roundl((long double)span * share);
  Uint128 rank = offset < (long double)span ? range->from + (Uint128)offset : range->to;
  if (range->by_value) {
    const double real = real_at(range, range->from) * (1 - share) + real_at(range, range->to) * share;
    const unsigned format = real_format_of(range->type);
    rank = rank_of(range->type, real_to_stored(real_bits(real, format), format));
  }
  return bits_of(range->type, rank < range->from ? range->from : rank > range->to ? range->to : rank);
}

/* Off the grid by a different amount each time, so that the low bits vary; the ends are exact. */
static double share_of(size_t index, size_t count) {
  const double jitter = fmod((double)index * 0.6180339887498949, 1);
  return index + 1 == count ? 1 : ((double)index + jitter) / (double)count;
}

static Evaluation *sample(const Range *range, Part part, size_t count) {
  Job *job = range->inspection->job;
  const Lowered side = sides_lower(range->inspection, range->check, part, (LowerOptions){.for_proof = true});
  const size_t arity = range->params.count;
  Uint128 *args = NEW_ARRAY(job->arena, Uint128, count * arity);
  for (size_t i = 0; i < count; i++) {
    memcpy(args + i * arity, range->fixed, arity * sizeof *args);
    args[i * arity + range->varying] = value_at(range, share_of(i, count));
  }
  return side.function ? evaluate_calls(job, side.module, module_name_of(side.function), args, count) : NULL;
}

static bool is_assumed(const Evaluation *assumed, size_t index) {
  return !assumed || (assumed[index].kind == EVALUATION_RETURNS && assumed[index].results[0]);
}

/* The rank of the lowest or the highest value for which `assume` holds, found by sampling ever closer to it. */
static bool find_edge(Range range, bool highest, Uint128 *edge) {
  for (bool found = false;; found = true) {
    const Evaluation *assumed = sample(&range, PART_ASSUME, PROBES);
    size_t skipped = 0;
    while (skipped < PROBES && !is_assumed(assumed, highest ? PROBES - 1 - skipped : skipped))
      skipped++;
    if (skipped == PROBES)
      return found;
    const size_t inside = highest ? PROBES - 1 - skipped : skipped;
    *edge = rank_of(range.type, value_at(&range, share_of(inside, PROBES)));
    if (!skipped || range.to - range.from < PROBES / 2)
      return true;
    const Uint128 outside = rank_of(range.type, value_at(&range, share_of(highest ? inside + 1 : inside - 1, PROBES)));
    range.from = highest ? *edge : outside;
    range.to = highest ? outside : *edge;
  }
}

static void narrow(Range *range) {
  Uint128 from = 0;
  Uint128 to = 0;
  if (find_edge(*range, false, &from) && find_edge(*range, true, &to) && from < to) {
    range->from = from;
    range->to = to;
  }
}

static bool is_number(const Type *type) { return type && (type->kind == TYPE_INT || type->kind == TYPE_FLOAT); }

static bool read_ends(Range *range, const char *from, const char *to) {
  const Type *type = range->type = range->params.items[range->varying];
  Uint128 ends[2];
  if (!is_number(type) || !sides_parse(type, *from ? from : "min", &ends[0]) ||
      !sides_parse(type, *to ? to : "max", &ends[1]))
    return false;
  range->from = rank_of(type, ends[0]);
  range->to = rank_of(type, ends[1]);
  return range->from < range->to &&
         (type->kind != TYPE_FLOAT || (isfinite(real_at(range, range->from)) && isfinite(real_at(range, range->to))));
}

/* A parameter with no value is 1, unless it is the one that varies. Gives NULL, or what is wrong. */
static const char *read_range(Range *range, Strings args) {
  Arena *arena = range->inspection->job->arena;
  range->fixed = NEW_ARRAY(arena, Uint128, range->params.count);
  range->varying = args.count < range->params.count ? args.count : 0;
  if (!range->params.count || args.count > range->params.count)
    return args.count ? "it has fewer parameters than that" : "it has no parameter to vary";
  for (size_t i = 0; i < range->params.count; i++) {
    const Type *type = range->params.items[i];
    const char *text = i < args.count ? args.items[i] : "1";
    const char *prefix = arena_printf(arena, "%s=", type->name);
    text += string_starts(text, prefix) ? strlen(prefix) : 0;
    const char *dots = range->given ? NULL : strstr(text, "..");
    range->varying = dots ? i : range->varying;
    range->given |= dots != NULL;
    if (!is_number(type) && type != &type_bool)
      return "its parameters are not all numbers";
    if (dots ? !read_ends(range, arena_copy(arena, text, (size_t)(dots - text)), dots + 2)
             : !sides_parse(type, text, &range->fixed[i]))
      return arena_printf(arena, "`%s` is no %s of %s", text, dots ? "rising, finite range" : "value", type->name);
  }
  if (!range->given && args.count == range->params.count)
    return "no parameter is left to vary";
  return range->given || read_ends(range, "", "") ? NULL : "a bool has no range";
}

static void choose_spacing(Range *range) {
  enum { LARGEST = 1000000, WIDEST_RATIO = 10000 };
  if (range->type->kind != TYPE_FLOAT)
    return;
  const double from = real_at(range, range->from);
  const double to = real_at(range, range->to);
  const double least = fmin(fabs(from), fabs(to));
  const double most = fmax(fabs(from), fabs(to));
  range->by_value = most <= LARGEST && (from * to <= 0 || most / least <= WIDEST_RATIO || !range->given);
}

typedef struct {
  size_t worst, measured, broken, first_broken;
  const Evaluation *unknown;
} Tally;

static Tally measure(const Range *range, Evaluation *const sides[], Plot *plot) {
  const Type *type = range->check->quirk->signature->results.items[0];
  Tally tally = {0};
  for (size_t i = 0; i < SAMPLES; i++) {
    const Evaluation *host = &sides[PART_HOST][i];
    const Evaluation *device = &sides[PART_DEVICE][i];
    Bar *bar = &plot->bars[i * plot->bar_count / SAMPLES];
    if (host->kind == EVALUATION_UNKNOWN || device->kind == EVALUATION_UNKNOWN)
      tally.unknown = host->kind == EVALUATION_UNKNOWN ? host : device;
    if (!is_assumed(sides[PART_ASSUME], i) || host->kind > EVALUATION_THROWS || device->kind > EVALUATION_UNDEFINED ||
        (host->kind == EVALUATION_THROWS && device->kind == EVALUATION_THROWS))
      continue;
    const uint64_t error =
        host->kind == device->kind ? sides_distance(type, host->results[0], device->results[0]) : UINT64_MAX;
    if (error == UINT64_MAX) {
      bar->broken = true;
      tally.first_broken = tally.broken++ ? tally.first_broken : i;
      continue;
    }
    tally.measured++;
    tally.worst = error > plot->largest ? i : tally.worst;
    plot->largest = error > plot->largest ? error : plot->largest;
    *bar = (Bar){error > bar->error ? error : bar->error, true, bar->broken};
  }
  return tally;
}

static void label(const Range *range, Plot *plot) {
  Arena *arena = range->inspection->job->arena;
  const Quirk *quirk = range->check->quirk;
  const bool is_float = range->type->kind == TYPE_FLOAT;
  Text x_label = {.arena = arena};
  text_printf(&x_label, "%s%s", sides_param_name(arena, range->check, range->varying),
              is_float && !range->by_value ? ", on a logarithmic scale" : "");
  for (size_t i = 0; i < range->params.count; i++)
    if (i != range->varying)
      text_printf(&x_label, "; %s = %s", sides_param_name(arena, range->check, i),
                  evaluate_decimal(arena, sides_format(range->params.items[i]), range->fixed[i]));
  for (size_t i = 0; i < PLOT_TICKS; i++) {
    const Uint128 bits = value_at(range, (double)i / (PLOT_TICKS - 1));
    plot->ticks[i] = is_float ? arena_printf(arena, "%.3g", value_of(range->type, bits))
                              : evaluate_decimal(arena, sides_format(range->type), bits);
  }
  plot->title = inspect_title(arena, range->check);
  plot->x_label = text_string(&x_label);
  plot->y_label = quirk->signature->results.items[0]->kind == TYPE_FLOAT ? "error in ulps" : "difference";
  plot->has_claim = quirk->has_ulp;
  plot->claimed = quirk->ulp;
}

static void summarize(const Range *range, const Plot *plot, Tally tally) {
  Text *text = &range->inspection->text;
  const char *name = sides_param_name(text->arena, range->check, range->varying);
  if (plot->largest)
    text_printf(text, "the largest of %zu samples is %" PRIu64 ", at %s = %s", tally.measured, plot->largest, name,
                sides_spell(text->arena, range->type, value_at(range, share_of(tally.worst, SAMPLES))));
  else
    text_printf(text, "no error in %zu samples", tally.measured);
  text_puts(text, plot->has_claim ? arena_printf(text->arena, "; the claim is %" PRIu64 "\n", plot->claimed) : "\n");
  if (tally.broken)
    text_printf(text, "in %zu more (X), just one side throws or gives a NaN, first at %s = %s\n", tally.broken, name,
                sides_spell(text->arena, range->type, value_at(range, share_of(tally.first_broken, SAMPLES))));
}

static const char *plot_range(Range *range) {
  Inspection *inspection = range->inspection;
  Arena *arena = inspection->job->arena;
  const foible_inspect_options *options = inspection->options;
  const bool assumes = range->check->quirk->assume;
  if (assumes && !range->given)
    narrow(range);
  choose_spacing(range);
  Evaluation *const sides[] = {sample(range, PART_HOST, SAMPLES), sample(range, PART_DEVICE, SAMPLES),
                               assumes ? sample(range, PART_ASSUME, SAMPLES) : NULL};
  if (!sides[PART_HOST] || !sides[PART_DEVICE])
    return "it has an error";
  const long room = (long)(options->columns ? options->columns : USUAL_COLUMNS) - PLOT_MARGIN;
  Plot plot = {.bar_count = options->svg        ? SVG_BARS
                            : room < LEAST_BARS ? LEAST_BARS
                            : room > MOST_BARS  ? MOST_BARS
                                                : (size_t)room};
  plot.bars = NEW_ARRAY(arena, Bar, plot.bar_count);
  const Tally tally = measure(range, sides, &plot);
  /* With the others at 1, nearly every value of this parameter may throw. */
  if (!range->given && tally.measured + tally.broken < FEW_SAMPLES && range->varying + 1 < range->params.count) {
    Range next = *range;
    next.varying++;
    if (read_ends(&next, "", "") && !plot_range(&next))
      return NULL;
  }
  if (!tally.measured && !tally.broken)
    return tally.unknown ? arena_printf(arena, "a side %s", sides_failure(arena, tally.unknown))
                         : "no input that was tried satisfies `assume` and returns";
  label(range, &plot);
  Text picture = {.arena = arena};
  (options->svg ? draw_svg : draw_text)(options->svg ? &picture : &inspection->text, &plot);
  inspection->output = options->svg ? text_bytes(&picture) : (Bytes){0};
  summarize(range, &plot, tally);
  return NULL;
}

static const char *prepare(Range *range) {
  const Quirk *quirk = range->check->quirk;
  if (!quirk->host || !quirk->signature || !quirk->signature->results.count ||
      !is_number(quirk->signature->results.items[0]))
    return quirk->host ? "its first result is not a number" : "it has no `host` to compare with";
  range->params = quirk->signature->params;
  return read_range(range, range->inspection->args);
}

void inspect_plot(Inspection *inspection) {
  const Checks subjects = inspect_subjects(inspection, false);
  const char *problem = NULL;
  const Check *check = NULL;
  /* Of a generic's widths, f32 is the one that devices are about. */
  for (int any = 0; any < 2; any++)
    EACH (subject, subjects) {
      if (!any && !strstr(inspect_signature(subject->quirk), "-> f32"))
        continue;
      Range range = {.inspection = inspection, .check = check = subject};
      problem = prepare(&range);
      problem = problem ? problem : plot_range(&range);
      if (!problem)
        return;
    }
  if (check)
    diag_misuse(inspection->job->diags, "usage", NULL, "cannot plot `%s` %s: %s", check->quirk->name,
                inspect_signature(check->quirk), problem)
        ->help = "give a value for each parameter and FROM..TO for one, as in `:plot pow 0.5..2 3`";
}
