"""Decodes a trace with Perfetto's published schema, checks its structure, and prints it as JSON."""

import json
import sys
from collections import defaultdict
from operator import itemgetter
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema  # type: ignore

Row = dict[str, Any]
Interned = dict[tuple[str, int], Any]


def decode(path: str) -> Any:
    with open(path, "rb") as file:
        trace = schema.Trace.FromString(file.read())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "fields that the schema lacks"
    return trace


def describe(track: Any, tracks: dict[int, Row]) -> Row:
    row = dict(tracks[track.parent_uuid]) if track.parent_uuid else {"process": track.name}
    if track.HasField("process"):
        row.update(process=track.process.process_name, pid=track.process.pid)
    if track.HasField("thread"):
        assert track.thread.pid == row["pid"]
        row.update(thread=track.thread.thread_name)
    if track.HasField("counter"):
        row.update(name=track.name, unit=track.counter.unit_name)
    return row


def contents(event: Any, interned: Interned) -> Row:
    row: Row = {"flows": list(event.flow_ids), "flow_ends": list(event.terminating_flow_ids)}
    if event.name_iid:
        row["name"] = interned["event_names", event.name_iid].name
        row["category"] = interned["event_categories", event.category_iids[0]].name
    if event.source_location_iid:
        source = interned["source_locations", event.source_location_iid]
        row.update(function=source.function_name, file=source.file_name, line=source.line_number)
    for argument in event.debug_annotations:
        name = interned["debug_annotation_names", argument.name_iid].name
        row[name] = getattr(argument, argument.WhichOneof("value"))
    if field := event.WhichOneof("counter_value_field"):
        row.update(category="counter", value=getattr(event, field))
    return row


def main() -> None:
    tracks: dict[int, Row] = {}
    sequences: dict[int, Interned] = {}
    events = []
    for packet in decode(sys.argv[1]).packet:
        if packet.sequence_flags & packet.SEQ_INCREMENTAL_STATE_CLEARED:
            sequences[packet.trusted_packet_sequence_id] = {}
        interned = sequences[packet.trusted_packet_sequence_id]
        for field, entries in packet.interned_data.ListFields():
            interned.update({(field.name, entry.iid): entry for entry in entries})
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.uuid not in tracks
            tracks[packet.track_descriptor.uuid] = describe(packet.track_descriptor, tracks)
        if packet.HasField("track_event"):
            event = packet.track_event
            row = {**tracks[event.track_uuid], **contents(event, interned)}
            events.append((packet.timestamp, event, row))

    rows = []
    stacks: dict[int, list[Row]] = defaultdict(list)
    for time, event, row in sorted(events, key=itemgetter(0)):
        stack = stacks[event.track_uuid]
        if event.type == event.TYPE_SLICE_END:
            begun = stack.pop()
            begun.update(row, duration=time - begun["time"])
            continue
        row.update(time=time, within=stack[-1]["name"] if stack else None)
        rows.append(row)
        if event.type == event.TYPE_SLICE_BEGIN:
            stack.append(row)
    assert not any(stacks.values()), "slices without an end"
    json.dump(rows, sys.stdout)


main()
