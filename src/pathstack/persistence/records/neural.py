"""The fields of neural models."""

from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import Network
from pathstack.models.neural import NeuralModel
from pathstack.persistence.serialization import ARRAY, Field, ListOf, Record

_ENCODER = Record(
    KnotEncoder,
    Field("features", ARRAY),
    Field("is_nominal", ARRAY),
    Field("offsets", ARRAY),
    Field("knots", ARRAY),
)
_NETWORK = Record(
    Network,
    Field("inputs", ARRAY),
    Field("embeddings", ARRAY),
    Field("weights", ListOf(ARRAY)),
)
NEURAL = Record(
    NeuralModel,
    Field("intercept", ARRAY),
    Field("encoder", _ENCODER),
    Field("networks", ListOf(_NETWORK)),
    Field("coef", ARRAY),
    Field("effect_sizes", ARRAY),
)
