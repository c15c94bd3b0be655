import pickle

import pytest

from monots.errors import DataError, DataNotice, Message, Option, notice

ZERO = Option("missing", "zero")


def test_an_error_carries_its_options_through_other_errors_and_processes():
    inner = DataError("Set ", ZERO, " or ", Option("freq"), ".")
    error = pickle.loads(pickle.dumps(DataError("In a.csv: ", inner)))
    assert str(error) == 'In a.csv: Set missing="zero" or freq=.'
    assert error.options == (ZERO, Option("freq"))
    assert Message(str(error)).parts == ("In a.csv: ", "Set ", ZERO, " or ", Option("freq"), ".")


def test_a_notice_carries_its_options():
    with pytest.warns(DataNotice, match='Set missing="zero"') as caught:
        notice("Set ", ZERO, ".")
    assert caught[0].message.options == (ZERO,)
