"""Reads an OTF2 trace with python3-otf2, checks the format's rules, and prints sums as JSON.

Each sum maps a key, whose parts are joined by `|`, to a number.
"""
import json
import sys
from collections import Counter, defaultdict
from typing import Any

import otf2  # type: ignore[import]

sums: dict[str, Counter[str]] = defaultdict(Counter)
# Spans, teams and forks by location; requests and handles by process.
nesting: dict[Any, list[tuple[str, Any, int]]] = defaultdict(list)
requests: dict[tuple[int, int], str] = {}
handles: set[Any] = set()
matches: set[tuple[int, Any, int]] = set()
turns: dict[tuple[int, int], list[int]] = defaultdict(list)

OPENERS = {"Leave": "Enter", "ThreadTeamEnd": "ThreadTeamBegin", "ThreadJoin": "ThreadFork",
           "MpiCollectiveEnd": "MpiCollectiveBegin", "RmaCollectiveEnd": "RmaCollectiveBegin",
           "ProgramEnd": "ProgramBegin"}
STARTERS = {"MpiIsendComplete": "MpiIsend", "MpiIrecv": "MpiIrecvRequest",
            "NonBlockingCollectiveComplete": "NonBlockingCollectiveRequest"}


def mend_intercommunicators() -> None:
    """python3-otf2 3.0 expects a Comm's fields before an InterComm's own, and so reads none."""
    inter = otf2.definitions.InterComm
    if len(inter._fields) > 5:
        inter._fields = inter._fields[:1] + inter._fields[-4:]


def add(name: str, *key: object, amount: int = 1) -> None:
    sums[name]["|".join(map(str, key))] += amount


def place(location: Any) -> str:
    return f"{location._ref & 0xffffffff}|{location._ref >> 32}"


def peers(comm: Any, location: Any) -> Any:
    """The locations that a communicator's ranks name, as seen from one."""
    if not isinstance(comm, otf2.definitions.InterComm):
        return comm.group.members
    is_in_a = any(member.group == location.group for member in comm.groupA.members)
    return (comm.groupB if is_in_a else comm.groupA).members


def nest(location: Any, kind: str, event: Any, marks: dict[str, Any]) -> None:
    stack = nesting[location]
    what: Any = getattr(event, "region", getattr(event, "thread_team", None))
    if kind in OPENERS.values():
        stack.append((kind, what, event.time))
    elif kind in OPENERS:
        assert stack and stack[-1][:2] == (OPENERS[kind], what), (event, stack)
        began = stack.pop()[2]
        if kind == "Leave":
            add("nanoseconds", place(location), what.name, amount=event.time - began)
        if "purlin::unfinished" in marks:
            add("unfinished", place(location), what.name if kind == "Leave" else kind)


def follow_mpi(location: Any, kind: str, event: Any) -> None:
    process = location.group._ref
    if kind in STARTERS.values():
        assert requests.setdefault((process, event.request_id), kind) is kind, event
    elif kind in STARTERS:
        assert requests.pop((process, event.request_id)) == STARTERS[kind], event
    elif kind == "MpiRequestCancelled":
        del requests[process, event.request_id]

    if kind in ("MpiSend", "MpiIsend", "MpiRecv", "MpiIrecv"):
        is_send, comm = kind.endswith("end"), event.communicator
        peer = peers(comm, location)[event.receiver if is_send else event.sender]
        ends = (location, peer) if is_send else (peer, location)
        pair, side = [end.group._ref for end in ends], "sent" if is_send else "received"
        add(side, *pair, comm._ref, event.msg_tag, event.msg_length)
        if comm.name.startswith(("MPI_COMM", "Communicator")):
            add(f"messages {side}", *pair)
            add(f"bytes {side}", *pair, amount=event.msg_length)
        else:
            add(f"user {side}", comm.name, *map(place, ends), event.msg_tag, event.msg_length)
    elif kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
        operation = str(event.collective_op).split(".")[-1]
        root = getattr(event.root, "value", event.root)
        words = {0xffffffff: "none", 0xfffffffe: "self", 0xfffffffd: "this group"}
        root = words.get(root) or peers(event.communicator, location)[root].group._ref
        add("collectives", process, operation, root)
        add("contributed", process, amount=event.size_sent)
    elif kind in ("RmaPut", "RmaGet", "RmaAtomic"):
        target = event.win.comm.group.members[event.remote].group._ref
        moved = max(event.bytes_sent, event.bytes_received) if kind == "RmaAtomic" else event.bytes
        add("one-sided", process, target, amount=moved)
        matches.add((process, event.win, event.matching_id))
    elif kind == "RmaOpCompleteNonBlocking":
        matches.remove((process, event.win, event.matching_id))


def follow_io(location: Any, kind: str, event: Any, modes: dict[Any, str]) -> None:
    process = location.group._ref
    handle = event.new_handle if kind == "IoDuplicateHandle" else event.handle
    if kind in ("IoCreateHandle", "IoDuplicateHandle"):
        assert handle not in handles, event
        handles.add(handle)
    assert handle in handles or handle.io_handle_flags.value & 1, event
    if kind == "IoDestroyHandle":
        handles.discard(handle)
    elif kind == "IoOperationBegin":
        modes[process, handle, event.matching_id] = str(event.mode).split(".")[-1]
    elif kind == "IoOperationComplete":
        mode = modes.pop((process, handle, event.matching_id))
        name = handle.file.name if handle.file else "MPI"
        add(mode, process, name)
        add(f"{mode} bytes", process, name, amount=event.bytes_result)


def follow_threads(location: Any, kind: str, event: Any) -> None:
    if kind == "ThreadTeamBegin":
        members = event.thread_team.group.members
        assert location in members, event
        add("teams", place(location), ",".join(str(member._ref >> 32) for member in members))
    elif kind == "ThreadAcquireLock":
        turns[location.group._ref, event.lock_id].append(event.acquisition_order)
    elif kind in ("ThreadCreate", "ThreadBegin", "ThreadEnd", "ThreadWait"):
        assert location in event.thread_contingent.group.members, event
        add(kind, location.group._ref, event.sequence_count)


def main() -> None:
    mend_intercommunicators()
    modes: dict[Any, str] = {}
    with otf2.reader.open(sys.argv[1]) as trace:
        seen, last, definitions = Counter[Any](), 0, trace.definitions
        for location, event in trace.events:
            kind = type(event).__name__
            marks = {key.name: value for key, value in (event.attributes or {}).items()}
            assert last <= event.time <= definitions.clock_properties.trace_length, event
            last = event.time
            seen[location] += 1
            add("records", kind)
            nest(location, kind, event, marks)
            if kind == "Enter":
                calls = marks.get("purlin::calls", 1)
                add("calls", place(location), event.region.name, amount=calls)
                if site := marks.get("SOURCE_CODE_LOCATION"):
                    key = (event.region.name, marks["purlin::caller"], site.file, site.line_number)
                    add("sites", location.group._ref, *key, amount=calls)
            elif kind == "Metric":
                member = event.metric.members[0]
                add("values", place(location), member.name, member.unit, repr(event.values[0]))
            elif kind == "MeasurementOnOff":
                add("switches", place(location), str(event.measurement_mode).split(".")[-1])
            elif kind.startswith("Io"):
                follow_io(location, kind, event, modes)
            elif kind.startswith("Thread"):
                follow_threads(location, kind, event)
            else:
                follow_mpi(location, kind, event)

        assert all(seen[one] == one.number_of_events for one in definitions.locations)
        assert not any(nesting.values()), nesting
        assert all(sorted(order) == list(range(len(order))) for order in turns.values()), turns
        add("left open", "requests", amount=len(requests))
        add("left open", "operations", amount=len(matches) + len(modes))
        for region in definitions.regions:
            kinds = (str(kind).split(".")[-1] for kind in (region.paradigm, region.region_role))
            add("regions", region.name, region.description, *kinds)
        for group in definitions.location_groups:
            add("processes", group.name)
        for one in definitions.location_group_properties:
            add("properties", one.location_group._ref, one.name, one.value)
    json.dump(sums, sys.stdout)


main()
