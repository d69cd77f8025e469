"""A worker's side of the protocol: one loop, on a thread of its own, that never waits for a handler or a node."""

import asyncio
import contextlib
import logging
import queue
import random
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from math import inf

from horolog._attempt import Attempt, Function
from horolog._connection import Connection
from horolog._errors import AccessDenied, HorologError, InvalidArgument, Superseded, TooOld, Unavailable
from horolog._gate import Path
from horolog._jobs import duration
from horolog._lease import Lease
from horolog._link import Heard, Link
from horolog.v1 import worker_pb2 as protocol

_log = logging.getLogger("horolog")

_REPORT_BYTES = 256 << 10
_LONGEST_PAUSE = 0.5
_BETWEEN_WARNINGS = 30.0
# Once for handlers to stop after the drain, and once more for their reports.
_LAST_SECONDS = 2.0


@dataclass(frozen=True)
class Settings:
    connection: Connection
    name: str
    lease: float
    drain: float
    grace: float
    offer: protocol.Offer
    handlers: dict[tuple[str, str], Function]
    capabilities: list[str]


class Session:
    def __init__(self, settings: Settings, loop: asyncio.AbstractEventLoop) -> None:
        self.is_open = False
        self._settings, self._loop = settings, loop
        self._events: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._lease, self._lease_key, self._epoch, self._hello = Lease(settings.lease), str(uuid.uuid4()), 0, 0
        self._held: dict[str, Attempt] = {}
        self._link: Link | None = None
        # Further links with the same Hello, until one is welcomed. A load balancer may have chosen a frozen node.
        self._rivals: list[Link] = []
        self._ticket, self._redial_at = "", inf
        self._node = random.randrange(len(settings.connection._nodes))
        self._causes: dict[int, HorologError] = {}
        self._failures, self._dial_at, self._warn_at = 0, 0.0, 0.0
        self._is_draining = self._is_parting = False
        self._drain_until = self._leave_at = inf
        self._refusal: HorologError | None = None

    def drain(self) -> None:
        """Safe in any thread, and in a signal handler."""
        self._events.put(self._begin_draining)

    def run(self) -> None:
        try:
            while (now := time.monotonic()) < self._leave_at:
                events = list(self._wait(min(self._wake_at() - now, 60.0)))
                # First, because what was heard may have lain unread while the process was frozen.
                self._guard_lease()
                for event in events:
                    event()
                self._enforce_deadlines()
                self._keep_stream()
                self._wind_down()
        finally:
            self._give_up("the worker has gone", 0.0)
            self._close_rivals()
            if self._link:
                self._link.close()
            self.is_open = False
        if self._refusal:
            raise self._refusal

    def _wait(self, seconds: float) -> Iterator[Callable[[], object]]:
        with contextlib.suppress(queue.Empty):
            yield self._events.get(timeout=max(seconds, 0.0))
            for _ in range(self._events.qsize()):
                yield self._events.get_nowait()

    def _running(self) -> list[Attempt]:
        return [attempt for attempt in self._held.values() if attempt.result is None]

    def _wake_at(self) -> float:
        stream = (
            self._dial_at if self._link is None else self._lease.heartbeat_at() if self.is_open else self._redial_at
        )
        deadlines = [due for attempt in self._running() for due in (attempt.timeout_at, attempt.force_at) if due]
        return min(
            stream, self._lease.silent_at(), self._lease.lapses_at(), self._drain_until, self._leave_at, *deadlines
        )

    def _give_up(self, reason: str, force_at: float, *, only_leased: bool = False) -> None:
        for attempt in self._running():
            if attempt.assignment.needs_lease or not only_leased:
                attempt.halt(protocol.ENDING_LOST, reason, min(force_at, time.monotonic() + self._settings.grace))

    def _guard_lease(self) -> None:
        if self._lease.lapses_at() <= time.monotonic():
            _log.warning("the lease was not renewed; stopping the handlers of stateful and pooled jobs")
            self._give_up("the worker could not renew its lease", self._lease.give_up(), only_leased=True)
            self._drop_link(Unavailable("the lease ran out"))

    def _enforce_deadlines(self) -> None:
        now = time.monotonic()
        for attempt in self._running():
            if (attempt.timeout_at or inf) <= now:
                attempt.halt(protocol.ENDING_TIMED_OUT, "it timed out", now + self._settings.grace)
            if attempt.force_at is not None and attempt.force_at <= now:
                attempt.force()

    def _hear(self, link: Link, heard: Heard) -> None:
        if self._link and link in self._rivals:
            self._rivals[self._rivals.index(link)], self._link = self._link, link
        if link is not self._link:
            return
        if heard is None:
            link.has_room = True
        elif isinstance(heard, Superseded) and self._rivals:
            link.close()
            self._link = self._rivals.pop()
        elif isinstance(heard, HorologError):
            self._drop_link(heard)
        elif heard.HasField("welcome"):
            _log.info("connected to node %r", heard.welcome.node)
            self._lease.confirm(self._hello)
            self._ticket = heard.welcome.lease_ticket
            self._close_rivals()
            if self._is_draining:
                link.send(protocol.WorkRequest(offer=self._offer()))
            self.is_open, self._causes, self._warn_at = True, {}, 0.0
            for attempt in self._held.values():
                attempt.chunks_sent, attempt.result_sent = 0, False
        elif heard.HasField("renewed"):
            self._lease.confirm(heard.renewed.sequence)
            self._failures = 0
        elif heard.HasField("stop") and (stopped := self._held.get(heard.stop.attempt_id)):
            stopped.halt(protocol.ENDING_STOPPED, heard.stop.reason, time.monotonic() + self._settings.grace)
        elif heard.HasField("notice"):
            _log.warning("%r", heard.notice.text)
        else:
            self._forget(heard.acknowledged)
            for assignment in heard.start.assignments:
                self._start(assignment)

    def _forget(self, acknowledged: protocol.Acknowledged) -> None:
        for attempt_id, offset in acknowledged.logs.items():
            if attempt_id in self._held:
                self._held[attempt_id].forget_log(offset)
        for attempt_id in acknowledged.results:
            if attempt_id in self._held and self._held[attempt_id].result:
                del self._held[attempt_id]

    def _start(self, assignment: protocol.Assignment) -> None:
        if assignment.attempt_id in self._held:
            return
        attempt = self._held[assignment.attempt_id] = Attempt(assignment, lambda: self._events.put(lambda: None))
        handlers, wanted, now = self._settings.handlers, assignment.handler, time.monotonic()
        function = handlers.get((wanted.class_name, wanted.method)) or handlers.get((wanted.class_name, "*"))
        # A Welcome that was read too late confirms a lease that has already lapsed.
        if function is None or self._is_draining or not self._lease.holds(now):
            attempt.end(protocol.AttemptResult(ending=protocol.ENDING_DECLINED))
            return
        if assignment.HasField("timeout"):
            attempt.timeout_at = now + assignment.timeout.ToTimedelta().total_seconds()
        try:
            attempt.start(function, self._loop)
        except RuntimeError as error:
            attempt.fail(error)

    def _offer(self) -> protocol.Offer:
        """A draining worker still declares its jobs, or they would be retired while it runs them."""
        offer = protocol.Offer()
        offer.CopyFrom(self._settings.offer)
        offer.capacity = 0 if self._is_draining else offer.capacity
        return offer

    def _keep_stream(self) -> None:
        now = time.monotonic()
        if self._lease.silent_at() <= now:
            self._drop_link(Unavailable("no answer within a third of the lease"))
        if self._link is None and self._dial_at <= now < self._leave_at:
            self._epoch, self._hello = self._epoch + 1, self._lease.ask(now)
            self._link = self._greet(now)
        if self._link and self._redial_at <= now:
            self._redial_at = inf
            if not any(link.has_heard_a_node for link in (self._link, *self._rivals)):
                self._rivals.append(self._greet(now))
        if self._link and self.is_open:
            if self._lease.heartbeat_at() <= now:
                self._link.send(protocol.WorkRequest(heartbeat=protocol.Heartbeat(sequence=self._lease.ask(now))))
            if self._link.has_room and (report := self._next_report()).ByteSize():
                self._link.send(protocol.WorkRequest(report=report))

    def _next_report(self) -> protocol.Report:
        report, size = protocol.Report(), 0
        for attempt in self._held.values():
            if size >= _REPORT_BYTES:
                break
            # Read before the log, which is complete once there is a result.
            result = attempt.result
            if chunk := attempt.next_chunk():
                report.logs.append(chunk)
                size += chunk.ByteSize()
            elif result and not attempt.result_sent:
                report.results.append(result)
                size, attempt.result_sent = size + result.ByteSize(), True
        return report

    def _greet(self, now: float) -> Link:
        self._redial_at = self._lease.redial_at(now)
        hello = protocol.Hello(
            lease_key=self._lease_key,
            epoch=self._epoch,
            name=self._settings.name,
            lease=duration(timedelta(seconds=self._lease.seconds)),
            offer=self._offer(),
            held_attempt_ids=list(self._held),
            capabilities=self._settings.capabilities,
        )
        opened = Link(
            self._settings.connection,
            self._node,
            Path(hello),
            self._ticket,
            lambda link, heard: self._events.put(lambda: self._hear(link, heard)),
        )
        opened.send(protocol.WorkRequest(hello=hello))
        return opened

    def _close_rivals(self) -> None:
        self._redial_at = inf
        while self._rivals:
            self._rivals.pop().close()

    def _drop_link(self, cause: HorologError) -> None:
        if self._link is None:
            return
        self._link.close()
        self._close_rivals()
        self._lease.unanswered.clear()
        now, count = time.monotonic(), len(self._settings.connection._nodes)
        if self._is_parting:
            self._leave_at = now
        elif not self.is_open:
            if isinstance(cause, TooOld) and not isinstance(self._causes.get(self._node), TooOld):
                _log.warning("cannot use %s: %s", self._settings.connection._nodes[self._node][0], cause)
            self._causes[self._node] = cause
        self._link, self.is_open, self._node, self._failures = None, False, (self._node + 1) % count, self._failures + 1
        pause = min(_LONGEST_PAUSE, 0.025 * 2 ** min(self._failures // count, 8)) * random.uniform(0.5, 1)
        self._dial_at = now if self._failures % count else now + pause
        if len(self._causes) == count:
            self._every_node_failed(now)

    def _every_node_failed(self, now: float) -> None:
        # A token may be revoked a moment before its file has the next.
        may_pass = self._settings.connection._token_file and self._lease.holds(now)
        for cause in self._causes.values():
            if isinstance(cause, AccessDenied | InvalidArgument) and not may_pass:
                self._refusal, self._dial_at, self._is_draining, self._drain_until = cause, inf, True, now
                return
        if self._warn_at <= now:
            self._warn_at = now + _BETWEEN_WARNINGS
            causes = ", ".join(
                f"{self._settings.connection._nodes[node][0]}: {cause}" for node, cause in self._causes.items()
            )
            if all(isinstance(cause, TooOld) for cause in self._causes.values()):
                _log.warning("waiting for a node to be upgraded; %s", causes)
            else:
                _log.warning("cannot reach %s; still trying, but check HOROLOG_SERVER", causes)

    def _begin_draining(self) -> None:
        if not self._is_draining:
            self._is_draining, self._drain_until = True, time.monotonic() + self._settings.drain
            if self._link:
                self._link.send(protocol.WorkRequest(offer=self._offer()))

    def _wind_down(self) -> None:
        now = time.monotonic()
        if self._drain_until <= now:
            self._drain_until, self._leave_at = inf, now + 2 * _LAST_SECONDS
            self._give_up("the worker shut down before the handler had finished", now + _LAST_SECONDS)
        if not self._is_draining or self._is_parting or (self._running() if self._refusal else self._held):
            return
        if self._link and self.is_open:
            self._link.send(protocol.WorkRequest(goodbye=protocol.Goodbye()))
            # Only so that a silent node is given up on.
            self._lease.ask(now)
            self._is_parting, self.is_open = True, False
        elif len(self._causes) == len(self._settings.connection._nodes):
            self._leave_at = now
