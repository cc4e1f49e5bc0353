import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftscope.reporting.numbers import Units, listed, number, percent

RATE, EUROS, HOURS = Units("visit", binary=True), Units("spend", unit="€"), Units("time", unit="hours")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (RATE.effect(0.0766), "+7.7 points"),
        (RATE.level(0.1062), "10.6%"),
        (RATE.interval(0.0700, 0.0832), "+7.0 to +8.3 points"),
        (RATE.interval(0.0050, 0.0086), "+0.50 to +0.86 points"),
        (RATE.total(1632.4), "+1,630"),
        (EUROS.effect(-12.4), "−€12.40"),
        (EUROS.interval(-1, 3400.2), "−€1 to +€3,400"),
        (EUROS.total(101_987), "+€102,000"),
        (HOURS.effect(3.14159, within=1.2), "+3.1 hours"),
        (number(-0.001, decimals=1, signed=True), "0.0"),
        (percent(0.083, signed=True), "+8.3%"),
        (percent(0.9999), "99.9%"),
        (percent(1), "100%"),
        (listed(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_figures_are_written_as_people_read_them(written, expected):
    assert written == expected


@settings(derandomize=True, max_examples=200)
@given(st.floats(1e-5, 1e12), st.sampled_from([-1, 1]))
def test_a_written_number_is_within_half_a_percent_of_its_value(size, sign):
    read = float(
        number(sign * size)
        .replace("−", "-")
        .replace(",", "")
        .replace(" billion", "e9")
        .replace(" trillion", "e12")
    )
    assert read == pytest.approx(sign * size, rel=0.0051)


def test_billions_keep_the_precision_that_is_asked_for():
    assert number(1.2341e9, decimals=-5) == "1.2341 billion"
