"""Message types known by a field, so that a type checker takes TensorFlow's classes too."""

from typing import Protocol


class AnyConfigProto(Protocol):
    intra_op_parallelism_threads: int


class AnyRunOptions(Protocol):
    inter_op_thread_pool: int


class AnyStepStats(Protocol):
    @property
    def dev_stats(self) -> object: ...


class AnyRunMetadata(Protocol):
    @property
    def step_stats(self) -> object: ...


class AnyTensorProto(Protocol):
    tensor_content: bytes


class AnyExample(Protocol):
    @property
    def features(self) -> object: ...


class AnySequenceExample(Protocol):
    @property
    def feature_lists(self) -> object: ...


class AnySavedModel(Protocol):
    saved_model_schema_version: int


class AnyMetaGraphDef(Protocol):
    @property
    def meta_info_def(self) -> object: ...


class AnyGraphDef(Protocol):
    @property
    def library(self) -> object: ...
