"""The shipped networks' descriptions, and what does and does not enter a digest."""

import pytest

from model.engines import EngineConfig
from model.networks.names import shipped_networks
from model.options import CPU
from tests.engines import engine, models


@pytest.mark.parametrize("name", shipped_networks())
def test_each_network_has_a_download_and_a_prior(name, tmp_path):
    config = EngineConfig("deep", tmp_path, name, CPU)
    assert config.embedder_download.url.startswith("https://")
    assert config.prior_path.exists()


def test_the_default_is_sface():
    assert engine("deep").network == "sface"


def test_a_digest_is_as_it_was_before_descriptions_had_downloads():
    spec = EngineConfig("deep", models("mobilefacenet"), "mobilefacenet", CPU).spec({})
    assert spec.fingerprint.endswith("-0df73d4e7f084380")
