import type { Signal } from '@outfall/domain';
import protobuf from 'protobufjs';

/** The fields of OTLP that tests look at. The others are skipped in decoding. */
const SCHEMA = `
  syntax = "proto3";
  message AnyValue {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      ArrayValue array_value = 5; KeyValueList kvlist_value = 6;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message Scope { string name = 1; repeated KeyValue attributes = 3; }

  message traces { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; repeated Event events = 11; Status status = 15; fixed32 flags = 16;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message Status { string message = 2; int32 code = 3; }

  message logs { repeated ResourceLogs resource_logs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
  message ScopeLogs { Scope scope = 1; repeated LogRecord log_records = 2; }
  message LogRecord { AnyValue body = 5; repeated KeyValue attributes = 6; }

  message metrics { repeated ResourceMetrics resource_metrics = 1; }
  message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scope_metrics = 2; }
  message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; }
  message Metric { string name = 1; Numbers gauge = 5; Numbers sum = 7; Histogram histogram = 9; }
  message Numbers { repeated NumberPoint data_points = 1; int32 aggregation_temporality = 2; }
  message NumberPoint { double as_double = 4; sfixed64 as_int = 6; repeated KeyValue attributes = 7; }
  message Histogram { repeated HistogramPoint data_points = 1; int32 aggregation_temporality = 2; }
  message HistogramPoint { double sum = 5; repeated KeyValue attributes = 9; }
`;

const HEX_ID = /("(?:traceId|spanId|parentSpanId)":")([0-9a-f]+)/g;

const { root } = protobuf.parse(SCHEMA);

/** An export request in the shape of OTLP's JSON, except that ids stay bytes. */
export function decodeProtobuf(signal: Signal, body: Uint8Array): object {
  const type = root.lookupType(signal);
  return type.toObject(type.decode(body), { longs: String });
}

/** From OTLP's JSON. The fields that the schema lacks are left out. */
export function encodeProtobuf(signal: Signal, json: string): Uint8Array<ArrayBuffer> {
  const type = root.lookupType(signal);
  const request = JSON.parse(
    json.replaceAll(HEX_ID, (_, key, id) => key + Buffer.from(id, 'hex').toString('base64')),
  );
  return new Uint8Array(type.encode(type.fromObject(request)).finish());
}
