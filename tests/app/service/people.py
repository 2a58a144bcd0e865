"""Enrolled ORL people for the service's tests. Crops skip detection, which keeps them quick."""

from functools import cache, lru_cache

from app.service.enrolment import Photo, prepare
from model.analysis import Analyser
from model.options import DEFAULT_OPTIONS, DetectOptions
from tests.faces import encode, orl

CROPPED = DetectOptions(detect=False)


@cache
def crop(person, number):
    return encode(orl(person, number))


def analyser(gallery):
    return Analyser(gallery._manager.engine, gallery._settings.picture_limits)


def enrol_photos(gallery, photos, search=DEFAULT_OPTIONS, **options):
    return gallery.enrol([prepare(analyser(gallery), each, search) for each in photos], **options)


def identify(gallery, image, search=DEFAULT_OPTIONS, **options):
    return gallery.identify(analyser(gallery).analyse(image, search), **options)


def enrol(gallery, label, person, numbers=(1, 2, 3), **options):
    """The ids of the faces."""
    photos = [Photo(label, crop(person, number)) for number in numbers]
    result = enrol_photos(gallery, photos, CROPPED, **options)
    assert result.rejected == []
    return [face.face_id for face in result.enrolled]


@lru_cache
def _probe(analyser, person, number):
    """Analysis knows no gallery, so the many restarts of a test need not repeat it."""
    return analyser.analyse(crop(person, number), CROPPED)


def who(gallery, person, number=1):
    return gallery.identify(_probe(analyser(gallery), person, number)).faces[0].label


def scores(gallery, person=7, number=9):
    [face] = gallery.identify(_probe(analyser(gallery), person, number), top=50).faces
    return {candidate.label: candidate.score for candidate in face.candidates}


def counts(gallery):
    return {person.label: len(person.faces) for person in gallery.people().items}


def state(gallery):
    """All that a user can see of who is stored, apart from ids."""
    return {
        person.label: (person.metadata, [gallery.face_image(face.face_id) for face in person.faces])
        for person in gallery.people().items
    }
