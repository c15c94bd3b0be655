import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from monots.errors import DataError
from monots.timeline import extend, prepare, with_future

NAN = np.nan
DAYS = pd.date_range("2024-01-01", periods=20)
Y = pd.Series(np.arange(20.0), DAYS, name="cases")
KNOWN = pd.DataFrame({"price": Y + 100, "tax": Y + 200, "deal": ["tv", None] * 10})


def covariates(rows):
    return {"known": KNOWN[rows], "past": Y[rows].rename("searches"), "exposure": Y[rows] + 1}


@given(st.integers(2, 19), st.integers(0, 2))
def test_extending_equals_preparing_the_whole(cut, overlap):
    later = slice(cut - overlap, None)
    history = extend(prepare(Y[:cut], **covariates(slice(cut))), Y[later], **covariates(later))
    whole = prepare(Y, **covariates(slice(None)))
    for part in ("y", "known", "factors", "past", "exposure"):
        np.testing.assert_equal(getattr(history, part), getattr(whole, part))


@pytest.mark.parametrize("new", [[10], np.array([10]), 10, Y[10:11], pd.Series([10]), Y[10:11].to_frame()])
def test_one_more_period(new):
    history = prepare(Y[:10])
    assert_array_equal(extend(history, new).y, Y[:11])
    assert len(history) == len(extend(history, [])) == 10


def test_a_gap_is_read_as_absent_rows_were():
    assert_array_equal(extend(prepare(Y[:2]), Y[3:4]).y, [0, 1, NAN, 3])
    assert_array_equal(extend(prepare(Y[:2], missing="zero"), Y[3:4]).y, [0, 1, 0, 3])


def test_an_overlap_may_fill_but_not_revise():
    history = prepare(Y[:5].where(Y != 3), known=KNOWN)
    assert_array_equal(extend(history, Y[2:7].where(Y != 2)).y, Y[:7])
    with pytest.raises(DataError, match="was 4 at 2024-01-05, and the update has 5"):
        extend(history, Y[4:7] + 1)
    with pytest.raises(DataError, match="'price' was 104 at 2024-01-05"):
        extend(history, Y[4:7], known=KNOWN[4:].assign(price=1))


@pytest.mark.parametrize("date", ["2204-01-11", "2023-12-31", "2024-01-11 12:00"])
def test_dates_that_cannot_follow(date):
    with pytest.raises(DataError, match=date):
        extend(prepare(Y[:10]), pd.Series([1], [pd.Timestamp(date)]))


def test_a_mistyped_integer_year_cannot_follow():
    with pytest.raises(DataError, match="2204"):
        extend(prepare(pd.Series(1, range(1900, 2024))), pd.Series([1], [2204]))


@pytest.mark.parametrize("left_out", ["known", "past", "exposure"])
def test_an_update_needs_the_same_covariates(left_out):
    history = prepare(Y[:10], **covariates(slice(10)))
    with pytest.raises(DataError, match="2024-01-11"):
        extend(history, Y[10:], **covariates(slice(10, None)) | {left_out: None})
    with pytest.raises(DataError, match="fitted with"):
        extend(prepare(Y[:10]), Y[10:], **{left_out: Y})


def test_a_past_covariate_never_runs_ahead():
    assert len(extend(prepare(Y[:10], past=Y), Y[10:12], past=Y).past["cases"]) == 12


@pytest.mark.parametrize(
    "future",
    [KNOWN[10:13], KNOWN.iloc[::-1, ::-1], KNOWN[10:13].reset_index(drop=True), KNOWN[10:13].to_dict("list")],
)
def test_future_covariates_are_matched_by_name_and_date(future):
    history = with_future(prepare(Y[:10], known=KNOWN[:10]), 3, known=future)
    assert_array_equal(history.known["price"][:13], KNOWN.price[:13])
    assert_array_equal(history.known["tax"][:13], KNOWN.tax[:13])
    assert history.factors["deal"][10:13].tolist() == ["tv", "", "tv"]


@pytest.mark.parametrize("name", ["price", "deal"])
@pytest.mark.parametrize("day", [10, 11, 12])
def test_a_missing_future_date_is_named(name, day):
    holed = KNOWN[[name]].drop(DAYS[day])
    with pytest.raises(DataError, match=f"{name}.*{DAYS[day].date()}"):
        with_future(prepare(Y[:10], known=holed), 3)
    with pytest.raises(DataError, match=f"{name}.*{DAYS[day].date()}"):
        with_future(prepare(Y[:10], known=holed[:10]), 3, known=holed)


def test_future_names_must_match():
    history = prepare(Y[:10], known=KNOWN[:10])
    with pytest.raises(DataError, match="'prise'"):
        with_future(history, 3, known=KNOWN.rename(columns={"price": "prise"}))
    with pytest.raises(DataError, match="'tax'"):
        with_future(history, 3, known=KNOWN.drop(columns="tax"))
    with pytest.raises(DataError, match="DataFrame with the columns"):
        with_future(history, 3, known=np.ones((3, 3)))


def test_a_scenario_replaces_the_future_and_leaves_the_past():
    history = prepare(Y[:10], known=KNOWN)
    assert with_future(history, 3, known=KNOWN.assign(price=1)).known["price"][9:11].tolist() == [109, 1]
    assert history.known["price"][10] == 110


@pytest.mark.parametrize("future", [[7, 8], pd.DataFrame({"x": [7, 8]}), pd.Series([7, 8], [3, 4])])
def test_the_future_of_a_list(future):
    history = prepare([1, 2, 3], known={"x": [4, 5, 6]})
    assert_array_equal(with_future(history, 2, known=future).known["x"], [4, 5, 6, 7, 8])
    with pytest.raises(DataError, match="5 rows for 2 periods"):
        with_future(history, 2, known=[4, 5, 6, 7, 8])


def test_a_constant_exposure_goes_on():
    history = extend(prepare([1, 2, 3], exposure=5), [4])
    assert_array_equal(with_future(history.window(1, 4), 2).exposure, [5] * 5)
    assert_array_equal(with_future(history, 2, exposure=[6, 0]).exposure, [5, 5, 5, 5, 6, 0])
    with pytest.raises(DataError, match="exposure has no value for 3"):
        with_future(prepare([1, 2, 3], exposure=[5, 5, 5]), 1)
