"""The fields of losses."""

from pathstack.losses.log_loss import LogLoss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss
from pathstack.persistence.serialization import INTEGER, NUMBER, Field, Record, Tagged

LOSS = Tagged(lambda: LOSSES)
LOSSES: frozendict[str, Record] = frozendict(
    squared_error=Record(SquaredError),
    log_loss=Record(LogLoss, Field("n_classes", INTEGER)),
    tweedie=Record(TweedieLoss, Field("power", NUMBER)),
    quantile=Record(QuantileLoss, Field("quantile", NUMBER)),
    response_scale=Record(ResponseScaleLoss, Field("loss", LOSS)),
)
