"""What a job keeps of a page in order to score it among the others, with no need of the model."""

import struct
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_HEAD = struct.Struct("<8sddI5H")  # the four plain fields, and the sizes of the arrays
_ARRAY_TYPES = ("<f2", "<f2", "<u4", "<f2", "<u4")


class PageFeatures(NamedTuple):
    """Only `log_odds` and `kept` depend on the topic."""

    language: str
    log_odds: float  # of the page alone
    kept: float  # the share of a score that excluded terms leave
    length: int  # in tokens
    word_vector: "NDArray[np.float16]"  # the mean of its tokens' vectors
    vector: "NDArray[np.float16]"  # the model's; empty if the page was ruled out without it
    tokens: "NDArray[np.uint32]"  # its main ones
    token_weights: "NDArray[np.float16]"
    links: "NDArray[np.uint32]"  # hashes of its own URL and of those that it links to

    def pack(self) -> bytes:
        arrays: tuple[NDArray[Any], ...] = self[4:]
        head = _HEAD.pack(self.language.encode("ascii", "replace"), *self[1:4], *map(len, arrays))
        return head + b"".join(a.astype(kind).tobytes() for a, kind in zip(arrays, _ARRAY_TYPES, strict=True))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        import numpy as np

        language, log_odds, kept, length, *sizes = _HEAD.unpack_from(packed)
        arrays, offset = [], _HEAD.size
        for kind, size in zip(_ARRAY_TYPES, sizes, strict=True):
            arrays.append(np.frombuffer(packed, kind, size, offset))
            offset += arrays[-1].nbytes
        return cls(language.rstrip(b"\0").decode(), log_odds, kept, length, *arrays)


class ScoreParts(NamedTuple):
    """What was added to the log-odds of the page alone."""

    by_neighbours: float = 0.0
    by_judgements: float = 0.0
    neighbours: tuple[str, ...] = ()  # the URLs of the nearest


NO_PARTS = ScoreParts()


class FinalScore(NamedTuple):
    score: float
    parts: ScoreParts
