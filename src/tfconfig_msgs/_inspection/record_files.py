"""One pass over a record file or its shards: the type, a survey, and the first records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._inspection.selection import Part, raw, select
from tfconfig_msgs._io import DecodeError, naming, opened
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs.codec._internal import makes_sense, message_class, parse_binary, type_by_name
from tfconfig_msgs.events._internal import Sizes
from tfconfig_msgs.features._internal import Survey
from tfconfig_msgs.records._internal import Batch, RecordError, messages, verified

_TYPE_BY_NAME = {r".*\.tfevents\..*": "Event", "tf_serving_warmup_requests": "PredictionLog"}
_USUAL_TYPES = "Example", "SequenceExample", "ExampleListWithContext", "PredictionLog", "Event"
_SAMPLE_RECORDS, _SAMPLE_BYTES = 100, 16 << 20  # The type is chosen on so much.
_SURVEYED = 10_000  # The table of features is based on so many records, or on ten samples' bytes.


class RecordFile:
    """`message_type` is None if there is no record, and `bytes` if no usual type fits."""

    def __init__(
        self, batches: Iterable[Batch], name: str, message_type: type[Message] | None
    ) -> None:
        self.total = 0  # Of the records that were read so far.
        self.error: DecodeError | None = None  # What ended the reading.
        self._records = self._until_an_error(batches)
        self.message_type: Any = message_type or type_by_name(name, _TYPE_BY_NAME) or self._guess()
        self.survey: Survey | Sizes | None = None

    @property
    def kind(self) -> str | None:
        if self.message_type in (None, bytes):
            return self.message_type and "bytes"
        return str(self.message_type.DESCRIPTOR.full_name)

    def parts(
        self, path: str | None, limit: int | None, warn: Callable[[str], None]
    ) -> Iterator[Part]:
        """The first records. Once these are given, the rest are verified, surveyed and counted."""
        if self.message_type in (None, bytes):
            yield from (raw(record.payloads[0]) for record in islice(self._records, limit))
        else:
            surveys: dict[str, Survey | Sizes] = {
                "tensorflow.Example": Survey(),
                "tensorflow.Event": Sizes("."),
            }
            self.survey = None if path else surveys.get(self.kind or "")
            try:
                yield from self._messages(path, limit, warn)
            except RecordError as error:
                self.error = error
                return
        for _ in self._records:
            pass

    def _messages(
        self, path: str | None, limit: int | None, warn: Callable[[str], None]
    ) -> Iterator[Part]:
        survey, size = self.survey, 0

        def wanted() -> Iterator[Batch]:
            nonlocal survey, size
            for index, record in enumerate(self._records):
                if isinstance(survey, Survey) and (index == _SURVEYED or size > 10 * _SAMPLE_BYTES):
                    survey = None
                if survey is None and limit is not None and index >= limit:
                    return
                size += len(record.payloads[0])
                yield record

        for index, (message,) in enumerate(messages(wanted(), self.message_type, warn)):
            if survey is not None:
                survey.add(message)
            if limit is None or index < limit:
                yield select(message, path)

    def _until_an_error(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        try:
            for batch in batches:
                for record in batch.parts(1):
                    self.total += 1
                    yield record
        except DecodeError as error:  # The records before the damage are shown first.
            if not self.total:
                raise
            self.error = error

    def _guess(self) -> Any:
        sample, size = [], 0
        for record in self._records:
            sample.append(record)
            if (
                len(sample) == _SAMPLE_RECORDS
                or (size := size + len(record.payloads[0])) > _SAMPLE_BYTES
            ):
                break
        self._records = chain(sample, self._records)
        for message_type in map(message_class, _USUAL_TYPES if sample else ()):
            with suppress(DecodeError):
                parsed = (parse_binary(record.payloads[0], message_type) for record in sample)
                if all(makes_sense(one) and not any(unknown_fields_in(one)) for one in parsed):
                    return message_type
        return bytes if sample else None


def batches_of(shards: list[str]) -> Iterator[Batch]:
    for shard in shards:
        with naming(shard), opened(shard, of_records=True) as contents:
            yield from verified(contents, allow_cut=False)
