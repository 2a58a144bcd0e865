"""Loaded engines and enrolled ORL people, made once for the whole run."""

from functools import cache

import numpy as np
import pytest

from app.settings import Settings
from model.analysis import Analyser
from model.engines import EngineConfig, load_engine
from model.networks.downloads import MINIFASNET
from model.options import CPU, DetectOptions, PictureLimits
from model.recognition.person import Person
from tests.faces import encode, photo


def models(network=None):
    """The models folder. Skips the test where the network, or the default, has not been fetched."""
    folder = Settings().models.resolve()
    for download in *EngineConfig("deep", folder, network, CPU).downloads, MINIFASNET:
        if not (folder / download.name).exists():
            pytest.skip(f"the networks are not here: run `{download.command}`")
    return folder


@cache
def engine(name, network=None):
    folder = models(network) if name == "deep" else Settings().models
    return load_engine(name, models=folder, network=network)


def embedder(network):
    """A network as it is served: a function from a crop to its embedding."""
    return engine("deep", network).views[0].extract


@cache
def float_embedder(network):
    """The same network, without rounding to 8 bits."""
    return EngineConfig("deep", models(network), network, CPU).spec({}).views[0].extract


def analyse(name, image, *, to_enrol=False, max_faces=100, **options):
    analyser = Analyser(engine(name), PictureLimits(faces=max_faces))
    return analyser.analyse(encode(image), DetectOptions(**options), to_enrol=to_enrol)


@cache
def face(name, subject, number):
    return analyse(name, photo(subject, number), to_enrol=True)[0]


def person(id, faces):
    views = {view: np.stack([each.views[view] for each in faces]) for view in faces[0].views}
    return Person(str(id), views)


def subject(name, number, photos=(1, 2, 3)):
    """An ORL subject, whose id is their number."""
    return person(number, [face(name, number, each) for each in photos])
