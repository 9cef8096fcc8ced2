import pytest

from monitor.config.privacy import PrivacyConfig
from monitor.privacy.scrubber import Scrubber


@pytest.fixture(scope="session")
def scrubber():
    return Scrubber(PrivacyConfig(), b"k" * 32)
