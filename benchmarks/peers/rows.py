"""The kinds of work, and the rows of the table: each is one kind through one of our interfaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.peers import faces
from benchmarks.peers.contestants import Contestant, Form
from benchmarks.peers.faces import Face


@dataclass(frozen=True)
class Work:
    name: str
    title: str
    images: str
    per_request: int
    in_flight: int
    peer_faces: tuple[Face, ...]
    gathered: bool = False
    """Whether so many small requests wait that holding them for a batch pays."""


@dataclass(frozen=True)
class Row:
    name: str
    work: Work
    face: Face
    target: float


_UNARY = (faces.INFER, faces.INFER_REST, faces.MOSEC_HTTP1)
_ANY = (*_UNARY, faces.INFER_STREAM, faces.MOSEC_HTTP2)

BATCH = Work("batch", "28x28 PNGs, 64 a request", "tiles", 64, 4, _UNARY)
LONE = Work("lone", "28x28 PNGs, one in flight", "tiles", 1, 1, _ANY)
MANY = Work("many", "28x28 PNGs, one a call, 64 in flight", "tiles", 1, 64, _ANY, gathered=True)
CANVAS = Work("canvas", "280x280 canvas PNGs, 64 in flight", "canvases", 1, 64, _UNARY, True)
PHOTO = Work("photo", "12 MP JPEGs, 2 in flight", "photos", 1, 2, (faces.INFER, faces.MOSEC_HTTP1))

ROWS = (
    Row("batch-grpc", BATCH, faces.CLASSIFY, 3),
    Row("batch-inference", BATCH, faces.INFER, 3),
    Row("batch-rest", BATCH, faces.INFER_REST, 3),
    Row("lone-grpc", LONE, faces.CLASSIFY, 1.5),
    Row("lone-stream", LONE, faces.CLASSIFY_STREAM, 1.5),
    Row("lone-http", LONE, faces.HTTP, 1.5),
    Row("many-grpc", MANY, faces.CLASSIFY, 1.25),
    Row("many-stream", MANY, faces.CLASSIFY_STREAM, 2),
    Row("many-http", MANY, faces.HTTP, 2),
    Row("canvas-grpc", CANVAS, faces.CLASSIFY, 2),
    Row("canvas-http", CANVAS, faces.HTTP, 2),
    Row("photo-grpc", PHOTO, faces.CLASSIFY, 2),
    Row("photo-http", PHOTO, faces.HTTP, 2),
)


def heats(rows: Sequence[Row], field: Sequence[Contestant]) -> dict[Work, list[tuple[str, Face]]]:
    """Return, for each kind of work, the contestants' names with the interfaces to time."""
    return {
        work: [(each.name, face) for each in field for face in _faces(each, work, rows)]
        for work in dict.fromkeys(row.work for row in rows)
    }


def _faces(contestant: Contestant, work: Work, rows: Sequence[Row]) -> Iterator[Face]:
    ours = [row.face for row in rows if row.work is work]
    if contestant.form is Form.OURS:
        yield from ours
    elif contestant.form is Form.EMPTY:
        yield from (face for face in ours if face in contestant.faces and work in (LONE, MANY))
    elif contestant.gathers in (None, work.gathered):
        yield from (face for face in contestant.faces if face in work.peer_faces)
