import pytest

from tests.support.saved_judges import RubricModel


@pytest.fixture
def rubric_model():
    with RubricModel() as server:
        yield server


@pytest.fixture
def open_with_model(open_watch, rubric_model, no_back_off):
    """Opens a monitor that has a priced model, and one code check but no model judge."""
    price = {"usd_per_million_input_tokens": 1, "usd_per_million_output_tokens": 1}
    usual = {"models": {"default": rubric_model.models["default"] | price}, "judges": [{"check": "answered"}]}
    usual |= {"sampling": {"rate": 1}, "failure_modes": {"model": None}}
    return lambda **config: open_watch(**usual | config)
