"""Writes a trace with python3-otf2: `write_otf2.py CASE FOLDER`. A tick is a microsecond.

Rank 1 numbers its regions and communicators in its own way, and its clock is off.
"""
import sys
from typing import Any, Callable

import _otf2  # type: ignore[import]
import otf2  # type: ignore[import]
from otf2 import CollectiveOp, GroupType, Paradigm, RegionRole

NO_ROOT = 2**32 - 1
ODD_NAME = '=a,"b"\nc'


class World:
    """Two ranks on two hosts. Rank 0 has two threads."""

    def __init__(self, trace: Any) -> None:
        self.trace, self.all = trace, trace.definitions
        machine = self.all.system_tree_node("cluster", class_name="machine")
        hosts = [self.all.system_tree_node(name, class_name="node", parent=machine)
                 for name in ("alpha", "beta")]
        # The order of the definitions is not that of the ranks.
        groups = [self.all.location_group(f"P{rank}", system_tree_parent=hosts[rank])
                  for rank in (1, 0)][::-1]
        self.places = [self.all.location(f"T{number}", group=groups[rank])
                       for number, rank in enumerate((0, 1, 0))]
        self.zero, self.one, self.helper = map(trace.event_writer_from_location, self.places)
        self.all.group("", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=self.places[:2])
        self.world = self.comm("MPI_COMM_WORLD", Paradigm.MPI, [0, 1])
        self.reversed = self.comm("reversed", Paradigm.MPI, [1, 0])
        self.main = self.all.region("main", paradigm=Paradigm.COMPILER, source_file="app.c",
                                    begin_line_number=7)

    def comm(self, name: str, paradigm: Any, members: list[int]) -> Any:
        group = self.all.group(name, GroupType.COMM_GROUP, paradigm, members=members)
        return self.all.comm(name, group)

    def mpi(self, name: str) -> Any:
        return self.all.region(name, paradigm=Paradigm.MPI, source_file="MPI")

    def call(self, out: Any, name: str, start: int, end: int, *events: Any, **enter: Any) -> None:
        """Each event is the name of a method, and its arguments."""
        out.enter(start, self.mpi(name), **enter)
        for method, *arguments in events:
            getattr(out, method)(*arguments)
        out.leave(end, self.mpi(name))


def messages(it: World) -> None:
    zero, one, world = it.zero, it.one, it.world
    place = it.all.attribute("place", type=otf2.Type.SOURCE_CODE_LOCATION)
    other = it.all.attribute("other", type=otf2.Type.DOUBLE)
    line = {other: 0.5, place: it.all.source_code_location("app.c", 21)}
    zero.program_begin(1000, "./app", ["-n", "a b"])
    for out in (zero, one):
        out.enter(1000, it.main)
        it.call(out, "MPI_Init", 1000, 1100)
    it.call(zero, "MPI_Send", 1200, 1210, ("mpi_send", 1200, 0, it.reversed, 5, 100),
            attributes=line)
    it.call(it.helper, "MPI_Send", 1220, 1250, ("mpi_send", 1220, 0, it.reversed, 5, 200))
    it.call(zero, "MPI_Isend", 1260, 1270, ("mpi_isend", 1260, 0, it.reversed, 5, 300, 9))
    it.call(it.helper, "MPI_Wait", 1280, 1290, ("mpi_isend_complete", 1290, 9))
    # The second receive completes first.
    for request in (1, 2):
        it.call(one, "MPI_Irecv", 1100 + request, 1101 + request,
                ("mpi_irecv_request", 1100 + request, request))
    it.call(one, "MPI_Waitall", 1300, 1310, ("mpi_request_test", 1300, 1),
            ("mpi_irecv", 1305, 1, it.reversed, 5, 200, 2),
            ("mpi_irecv", 1310, 1, it.reversed, 5, 100, 1))
    it.call(one, "MPI_Recv", 1320, 1330, ("mpi_recv", 1330, 1, it.reversed, 5, 300))
    for out, sent in ((zero, 0), (one, 64)):
        it.call(out, "MPI_Ibcast", 1400, 1410, ("non_blocking_collective_request", 1400, 4))
        it.call(out, "MPI_Barrier", 1420, 1430, ("mpi_collective_begin", 1420),
                ("mpi_collective_end", 1430, CollectiveOp.BARRIER, world, NO_ROOT, 0, 0))
        it.call(out, "MPI_Wait", 1440, 1450, ("non_blocking_collective_complete", 1450,
                                              CollectiveOp.BCAST, world, 1, sent, 64 - sent, 4))
    window = it.all.rma_win("window", world)
    it.call(zero, "MPI_Put", 1460, 1470, ("rma_put", 1460, window, 1, 48, 1),
            ("rma_op_complete_blocking", 1470, window, 1))


def teams(it: World) -> None:
    it.all.group("threads", GroupType.COMM_LOCATIONS, Paradigm.OPENMP, members=it.places)
    team = it.comm("team", Paradigm.OPENMP, [0, 2])
    barrier = it.all.region("!$omp barrier", paradigm=Paradigm.OPENMP,
                            region_role=RegionRole.BARRIER)
    for start in (1500, 1550):
        it.zero.thread_fork(start, Paradigm.OPENMP, 2)
        for out in (it.zero, it.helper):
            out.thread_team_begin(start + 1, team)
            out.enter(start + 10, barrier)
            out.leave(start + 20, barrier)
            out.thread_team_end(start + 30, team)
        it.zero.thread_join(start + 40, Paradigm.OPENMP)


def files_and_values(it: World) -> None:
    out, mode = it.zero, otf2.IoOperationMode
    posix = it.all.io_paradigm("POSIX", "POSIX I/O", otf2.IoParadigmClass.SERIAL,
                               otf2.IoParadigmFlag.OS)
    file = it.all.io_regular_file("/data/out", it.places[0].group.system_tree_parent)
    handle = it.all.io_handle("fd 3", file, posix)
    for start, name, kind, result in ((1600, "write", mode.WRITE, 70), (1620, "read", mode.READ, 30),
                                      (1640, "read", mode.READ, 2**64 - 1)):
        region = it.all.region(name, paradigm=Paradigm.NONE, region_role=RegionRole.FILE_IO)
        out.enter(start, region)
        out.io_operation_begin(start + 1, handle, kind, otf2.IoOperationFlag.NONE, 80, 1)
        out.io_operation_complete(start + 2, handle, result, 1)
        out.leave(start + 10, region)
    members = [it.all.metric_member("big", unit="B", value_type=otf2.Type.UINT64),
               it.all.metric_member("low", unit="V", value_type=otf2.Type.INT64, exponent=-3,
                                    base=otf2.Base.DECIMAL),
               it.all.metric_member("real", unit="", value_type=otf2.Type.DOUBLE)]
    out.metric(1700, it.all.metric_class(members), [2**63 + 1, -5, 0.25])
    out.parameter_int(1700, it.all.parameter("n", otf2.ParameterType.INT64), 3)
    markers = _otf2.Archive_GetMarkerWriter(it.trace.handle)
    _otf2.MarkerWriter_WriteDefMarker(markers, 0, "checks", "late", _otf2.SEVERITY_MEDIUM)
    _otf2.MarkerWriter_WriteMarker(markers, 1750, 0, 0, _otf2.MARKER_SCOPE_LOCATION,
                                   it.places[2]._ref, ODD_NAME)


def own_numbers_and_clock(it: World) -> None:
    """From 2000 on, rank 1's clock loses a tick in every two."""
    out, odd = it.one, it.all.region(ODD_NAME, paradigm=Paradigm.USER)
    send = it.mpi("MPI_Send")
    regions = _otf2.IdMap_Create(_otf2.ID_MAP_SPARSE, 2)
    _otf2.IdMap_AddIdPair(regions, 900, odd._ref)
    _otf2.IdMap_AddIdPair(regions, 901, send._ref)
    comms = _otf2.IdMap_Create(_otf2.ID_MAP_DENSE, 4)
    for local, comm in enumerate((0, 1, 2, it.reversed._ref)):
        _otf2.IdMap_AddIdPair(comms, local, comm)
    _otf2.DefWriter_WriteMappingTable(out._def_handle, _otf2.MAPPING_REGION, regions)
    _otf2.DefWriter_WriteMappingTable(out._def_handle, _otf2.MAPPING_COMM, comms)
    for time, offset in ((1000, 0), (2000, 0), (2100, 100)):
        _otf2.DefWriter_WriteClockOffset(out._def_handle, time, offset, 0.0)
    _otf2.EvtWriter_Enter(out.handle, None, 2010, 900)
    _otf2.EvtWriter_Enter(out.handle, None, 2020, 901)
    _otf2.EvtWriter_MpiSend(out.handle, None, 2020, 1, 3, 6, 8)
    _otf2.EvtWriter_Leave(out.handle, None, 2030, 901)
    _otf2.EvtWriter_Leave(out.handle, None, 2200, 900)

    caller = it.all.calling_context(it.main, it.all.source_code_location("app.c", 40), None)
    context = it.all.calling_context(it.mpi("MPI_Recv"), None, caller)
    it.zero.calling_context_enter(2000, context, 1)
    it.zero.mpi_recv(2100, 0, it.reversed, 6, 8)
    it.zero.calling_context_leave(2100, context)


def whole(it: World, *others: Callable[[World], None]) -> None:
    for part in (messages, *others, own_numbers_and_clock):
        part(it)
    for out in (it.zero, it.one):
        it.call(out, "MPI_Finalize", 3000, 3100)
        out.leave(3100, it.main)
    it.zero.program_end(3100, 3)


def long(it: World) -> None:
    """70,000 nonblocking receives in many chunks, of which the first completes last."""
    zero, one, world, count = it.zero.handle, it.one.handle, it.world._ref, 70_000
    send, post = it.mpi("MPI_Send")._ref, it.mpi("MPI_Irecv")._ref
    it.one.enter(0, it.main)
    for turn in range(1, count + 1):
        _otf2.EvtWriter_Enter(zero, None, 4 * turn, send)
        _otf2.EvtWriter_MpiSend(zero, None, 4 * turn, 1, world, 0, turn)
        _otf2.EvtWriter_Leave(zero, None, 4 * turn + 1, send)
        _otf2.EvtWriter_Enter(one, None, 4 * turn, post)
        _otf2.EvtWriter_MpiIrecvRequest(one, None, 4 * turn, turn)
        if turn > 1:
            _otf2.EvtWriter_MpiIrecv(one, None, 4 * turn, 0, world, 0, turn, turn)
        _otf2.EvtWriter_Leave(one, None, 4 * turn + 2, post)
    it.call(it.one, "MPI_Wait", 300_000, 300_001, ("mpi_irecv", 300_000, 0, it.world, 0, 1, 1))
    it.one.leave(400_000, it.main)


def unbalanced(it: World) -> None:
    inner, stray, deep = map(it.all.region, ("inner", "stray", "deep"))
    it.zero.enter(0, it.main)
    it.zero.enter(10, inner)
    it.zero.leave(20, stray)
    it.zero.leave(50, it.main)
    it.zero.enter(60, it.main)
    it.zero.enter(70, it.mpi("MPI_Recv"))
    it.helper.enter(100, inner)
    it.helper.leave(100, inner)
    for write, time in ((it.one.enter, 0), (it.one.leave, 500)):
        for _ in range(3000):
            write(time, deep)


CASES: dict[str, Callable[[World], None]] = {
    "whole": lambda it: whole(it, teams, files_and_values),
    "mpi": whole,
    "long": long,
    "unbalanced": unbalanced,
}

with otf2.writer.open(sys.argv[2], timer_resolution=10**6, chunk_size_events=256 << 10) as archive:
    CASES[sys.argv[1]](World(archive))
