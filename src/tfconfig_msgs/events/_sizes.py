"""What fills a log folder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tfconfig_msgs._io import label, naming
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.events._runs import Runs, events_of
from tfconfig_msgs.pb.event_pb2 import Event

# The plugins that show the values of TensorFlow 1, which name none.
_PLUGINS = {"simple_value": "scalars", "image": "images", "histo": "histograms", "audio": "audio"}


@public("tfconfig_msgs.events")
@dataclass(frozen=True)
class TagSize:
    """All values of one tag in one run. `kind` is the plugin's name. A graph has no tag."""

    run: str
    tag: str | None
    kind: str
    count: int
    bytes: int


class Sizes:
    """Those of one run, as its events come."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._plugins: dict[str, str] = {}  # Only a tag's first value need name its plugin.
        self._counts: Counter[tuple[str | None, str]] = Counter()
        self._bytes: Counter[tuple[str | None, str]] = Counter()

    def add(self, event: Event) -> None:
        for tag, kind, size in self._parts(event):
            self._counts[tag, kind] += 1
            self._bytes[tag, kind] += size

    def rows(self) -> list[TagSize]:
        return [
            TagSize(self._run, *key, self._counts[key], size)
            for key, size in self._bytes.most_common()
        ]

    def _parts(self, event: Event) -> Iterator[tuple[str | None, str, int]]:
        what = event.WhichOneof("what")
        if what in ("graph_def", "meta_graph_def"):
            yield None, "graph", len(getattr(event, what))
        elif what == "tagged_run_metadata":
            yield (
                event.tagged_run_metadata.tag,
                "run_metadata",
                event.tagged_run_metadata.ByteSize(),
            )
        for value in event.summary.value:
            kind = value.metadata.plugin_data.plugin_name or _PLUGINS.get(
                value.WhichOneof("value") or ""
            )
            if kind:
                self._plugins[value.tag] = kind
            yield value.tag, self._plugins.get(value.tag, "tensor"), value.ByteSize()


def sizes_of(runs: Runs, notes: list[str], advance: Advance) -> list[TagSize]:
    rows = []
    for run, files in runs.items():
        sizes = Sizes(run)
        for file in files:
            with naming(label(file)):
                for events in events_of(file, notes, advance):
                    for event in events:
                        sizes.add(event)
        rows += sizes.rows()
    return sorted(rows, key=lambda row: -row.bytes)
