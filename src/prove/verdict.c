#include "prove/verdict.h"

void verdict_put_example(Text *wire, const foible_counterexample *example) {
  wire_put(wire, example != NULL);
  if (!example)
    return;
  wire_put_list(wire, example->args);
  wire_put_string(wire, example->host);
  wire_put_string(wire, example->device);
}

const foible_counterexample *verdict_get_example(WireReader *reader) {
  if (!wire_get(reader))
    return NULL;
  foible_counterexample *example = NEW(reader->arena, foible_counterexample);
  example->args = strings_terminated(reader->arena, wire_get_list(reader));
  example->host = wire_get_string(reader);
  example->device = wire_get_string(reader);
  return example;
}

static void put_witness(Text *wire, const Witness *witness) {
  verdict_put_example(wire, witness ? &witness->bits : NULL);
  if (witness)
    wire_put_string(wire, witness->detail);
}

static const Witness *get_witness(WireReader *reader) {
  const foible_counterexample *bits = verdict_get_example(reader);
  if (!bits)
    return NULL;
  Witness *witness = NEW(reader->arena, Witness);
  *witness = (Witness){*bits, wire_get_string(reader)};
  return witness;
}

void verdict_put(Text *wire, const Verdict *verdict) {
  wire_put(wire, verdict->kind);
  wire_put_string(wire, verdict->method);
  wire_put_string(wire, verdict->reason);
  wire_put(wire, verdict->inputs);
  wire_put(wire, verdict->unfinished);
  put_witness(wire, verdict->counterexample);
  put_witness(wire, verdict->worst);
  wire_put(wire, verdict->worst_ulp);
  wire_put(wire, verdict->spot);
  wire_put_string(wire, verdict->smt);
  wire_put_list(wire, strings_terminated(wire->arena, verdict->calls));
}

Verdict verdict_get(WireReader *reader) {
  Verdict verdict = {.kind = (VerdictKind)wire_get(reader)};
  verdict.method = wire_get_string(reader);
  verdict.reason = wire_get_string(reader);
  verdict.inputs = wire_get(reader);
  verdict.unfinished = wire_get(reader);
  verdict.counterexample = get_witness(reader);
  verdict.worst = get_witness(reader);
  verdict.worst_ulp = wire_get(reader);
  verdict.spot = wire_get(reader);
  verdict.smt = wire_get_string(reader);
  verdict.calls = wire_get_list(reader);
  return verdict;
}
