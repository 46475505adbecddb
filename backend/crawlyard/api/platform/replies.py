"""The small acknowledgements that many routes share."""

from crawlyard.protocol.wire import WireModel


class Success(WireModel):
    success: bool = True


class Added(WireModel):
    added: bool = True


class Updated(WireModel):
    updated: bool = True


class Deleted(WireModel):
    deleted: bool = True
