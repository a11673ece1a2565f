/* A report's diagnostics as SARIF 2.1.0, which code hosts show beside the lines that they point at. */
#include "api/render/render.h"

#include "base/json.h"

static const char *uri_of(Arena *arena, const char *path) {
  Text uri = {.arena = arena};
  text_puts(&uri, path[0] == '/' ? "file://" : "");
  for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
    const bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
    if (is_letter || strchr("0123456789-._~/", *at))
      text_add(&uri, at, 1);
    else
      text_printf(&uri, "%%%02X", *at);
  }
  return text_string(&uri);
}

static void put_message(Json into, const char *text) {
  json_put_string(json_put_object(into, "message"), "text", text);
}

static void put_location(Json location, Place place) {
  if (!place.file)
    return;
  const Json physical = json_put_object(location, "physicalLocation");
  json_put_string(json_put_object(physical, "artifactLocation"), "uri", uri_of(location.arena, place.file));
  if (place.line < 1)
    return;
  const Json region = json_put_object(physical, "region");
  json_put_integer(region, "startLine", place.line);
  if (place.column > 0)
    json_put_integer(region, "startColumn", place.column);
}

/* Code hosts refuse a result that has no place. So it takes that of a note, or the first file that was read, or the
 * folder that the command ran in. */
static Place place_of(const foible_report *report, const Diagnostic *diagnostic) {
  Place place = diagnostic->place;
  for (size_t i = 0; !place.file && i < diagnostic->note_count; i++)
    place = diagnostic->notes[i].place;
  if (!place.file)
    place.file = report->results.rewrites     ? report->results.rewrites
                 : report->dependencies.count ? report->dependencies.items[0]
                                              : ".";
  return place;
}

static void put_result(Json result, const Diagnostic *diagnostic, Place place) {
  static const char *const levels[] = {"error", "warning", "note"};
  json_put_string(result, "ruleId", diagnostic->code);
  json_put_string(result, "level", levels[diagnostic->severity]);
  Text text = {.arena = result.arena};
  text_puts(&text, diagnostic->message);
  if (diagnostic->detail)
    text_printf(&text, "\n%s", diagnostic->detail);
  if (diagnostic->help)
    text_printf(&text, "%shelp: %s", string_ends(text_string(&text), "\n") ? "" : "\n", diagnostic->help);
  put_message(result, text_string(&text));
  put_location(json_put_object(json_put_array(result, "locations"), NULL), place);
  const Json related = diagnostic->note_count ? json_put_array(result, "relatedLocations") : result;
  for (size_t i = 0; i < diagnostic->note_count; i++) {
    const Json location = json_put_object(related, NULL);
    json_put_count(location, "id", i);
    put_message(location, diagnostic->notes[i].message);
    put_location(location, diagnostic->notes[i].place);
  }
}

const char *render_sarif(foible_report *report) {
  Arena *arena = &report->arena;
  const Json root = json_root(arena);
  json_put_string(root, "version", "2.1.0");
  const Json run = json_put_object(json_put_array(root, "runs"), NULL);
  const Json driver = json_put_object(json_put_object(run, "tool"), "driver");
  json_put_string(driver, "name", "Foible");
  json_put_string(driver, "semanticVersion", FOIBLE_VERSION);
  json_put_string(run, "columnKind", "unicodeCodePoints");
  const Json rules = json_put_array(driver, "rules");
  const Json results = json_put_array(run, "results");
  Strings codes = {0};
  EACH (diagnostic, report->diags.list) {
    if (!strings_contain(codes, (*diagnostic)->code)) {
      PUSH(arena, codes, (*diagnostic)->code);
      json_put_string(json_put_object(rules, NULL), "id", (*diagnostic)->code);
    }
    put_result(json_put_object(results, NULL), *diagnostic, place_of(report, *diagnostic));
  }
  return json_text(root);
}
