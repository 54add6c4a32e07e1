"""What a job keeps of a page's embedding, so that judgements and another topic can be applied quickly."""

from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_TYPE = "<f2"


class StoredEmbedding(NamedTuple):
    log_odds: float  # before any judgement
    word_vector: "NDArray[np.float32]"  # the mean of its tokens
    vector: "NDArray[np.float32] | None"  # the model's, if this topic or an earlier one needed it
    uses_vector: bool  # whether this topic did

    def pack(self) -> tuple[float, bytes, bytes | None, bool]:
        vector = None if self.vector is None else self.vector.astype(_TYPE).tobytes()
        return self.log_odds, self.word_vector.astype(_TYPE).tobytes(), vector, self.uses_vector

    @classmethod
    def unpack(cls, log_odds: float, word_vector: bytes, vector: bytes | None, uses_vector: int) -> Self:
        return cls(log_odds, _unpack(word_vector), _unpack(vector) if vector else None, bool(uses_vector))


def as_stored(vector: "NDArray[np.float32]") -> "NDArray[np.float32]":
    """Rounded as a job rounds it, so that a score is the same when it is worked out again."""
    return _unpack(vector.astype(_TYPE).tobytes())


def _unpack(vector: bytes) -> "NDArray[np.float32]":
    import numpy as np

    return np.frombuffer(vector, _TYPE).astype(np.float32)
