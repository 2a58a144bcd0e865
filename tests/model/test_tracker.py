"""The tracker, on scenes made of ORL faces. Subjects 1 to 3 are enrolled."""

import gc
from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter

from model.analysis import Analyser
from model.errors import CutShort
from model.face import Face
from model.imaging.picture import Picture
from model.imaging.video.clip import Clip
from model.options import DEFAULT_OPTIONS, DetectOptions
from model.recognition.recogniser import Recogniser
from model.tracking import scene
from model.tracking.pool import MAX_BEST_FACES, MAX_RECENT_FACES, FacePool
from model.tracking.tracker import Tracker
from model.tracking.verdict import VisitMatcher
from model.views.liveness import Liveness
from tests.clips import clip
from tests.engines import engine, face, subject
from tests.faces import encode, orl, photo

STRANGER, OTHER_STRANGER, LOOK_ALIKE = 22, 21, 38
LIVE, SPOOF = Liveness(0.99, None), Liveness(0.01, "spoof")


@cache
def recogniser(name="deep"):
    return Recogniser(engine(name), [subject(name, number) for number in (1, 2, 3)])


def frame(*faces, width=280, blur=0):
    """Each face is (subject, photo) or (subject, photo, left)."""
    canvas = Image.new("RGB", (width, 320), "grey")
    for person, number, *left in faces:
        canvas.paste(photo(person, number), (*(left or [0]), 0))
    return Picture(np.asarray(canvas.filter(ImageFilter.GaussianBlur(blur))))


def stay(person, frames, **options):
    return [frame((person, 4 + number % 3), **options) for number in range(frames)]


class Camera:
    """Gives a tracker five frames a second. `liveness` is what the next frames' faces get."""

    def __init__(self, name="deep", options=DEFAULT_OPTIONS, patient=False):
        self.time, self.events, self.faces, self.liveness, self.embedded = 0, [], [], None, 0
        self.searched, camera = [], self

        class Spy(Analyser):
            def find(self, *arguments, **keywords):
                camera.searched.append(len(camera.faces))
                return super().find(*arguments, **keywords)

            def describe(self, *arguments, **keywords):
                camera.embedded += 1
                return replace(super().describe(*arguments, **keywords), liveness=camera.liveness)

        self.analyser, rate = Spy(engine(name)), engine(name).default_rate
        self.tracker = Tracker(self.analyser, options, recogniser(name), rate, patient=patient)

    def show(self, frames, liveness=None, step=0.2):
        self.liveness = liveness
        for picture in frames:
            self.faces.append(self.tracker.see(picture, self.time))
            self.events += self.tracker.take_events()
            self.time += step
        return self

    def visits(self):
        """Each visit's person or reason, in order of start."""
        self.tracker.finish()
        self.events += self.tracker.take_events()
        kinds = {}
        for event in self.events:
            kinds.setdefault(event.visit, []).append((event.kind, event.verdict))
        for (first, announced), (second, final) in kinds.values():
            assert (first, second, announced) == ("arrived", "left", final)
        left = sorted(
            (e for e in self.events if e.kind == "left"), key=lambda e: (e.start, e.visit)
        )
        return [each.verdict.person or each.verdict.reason for each in left]


@pytest.mark.parametrize("name", ["deep", "classic"])
def test_a_known_person_arrives_on_their_second_frame_and_once(name):
    camera = Camera(name).show([frame((2, 4))] * 2)
    assert [(each.kind, each.verdict.person) for each in camera.events] == [("arrived", "2")]
    assert camera.show([frame((2, 4))] * 4).visits() == ["2"]
    assert (camera.events[-1].frames, camera.events[-1].end) == (6, pytest.approx(1))


@pytest.mark.parametrize(("stranger", "wait"), [(OTHER_STRANGER, 2), (LOOK_ALIKE, 10)])
def test_a_stranger_is_unknown_only_after_a_wait_that_is_longer_for_a_look_alike(stranger, wait):
    camera = Camera().show(stay(stranger, 2 * wait + 2), step=0.5)
    assert camera.events[0].end == wait
    shown = [(each.decided, each.verdict.reason) for [each] in camera.faces]
    assert set(shown) == {(False, None), (True, "unknown")}
    assert camera.visits() == ["unknown"]


@pytest.mark.parametrize("pair", [(1, 2), (1, STRANGER), (STRANGER, 1), (STRANGER, OTHER_STRANGER)])
def test_another_person_in_the_same_place_is_another_visit(pair):
    camera = Camera().show([frame((each, 4)) for each in pair for _ in range(4)])
    assert camera.visits() == [str(each) if each <= 3 else "unknown" for each in pair]
    assert [each.visit for [each] in camera.faces] == [1] * 4 + [2] * 4


@pytest.mark.parametrize(("person", "verdict"), [(1, "1"), (STRANGER, "unknown")])
@pytest.mark.parametrize(("seconds", "visits"), [(3, 1), (6, 2)])
def test_a_face_that_comes_back_soon_and_elsewhere_continues_its_visit(
    person, verdict, seconds, visits
):
    camera = Camera().show([frame((person, 4), width=900)] * 3)
    camera.show([frame(width=900)] * seconds, step=1)
    assert camera.show([frame((person, 5, 600), width=900)] * 3).visits() == [verdict] * visits


def test_people_who_cross_keep_their_visits():
    lefts = range(0, 721, 80)
    camera = Camera().show(frame((1, 4, x), (STRANGER, 4, 720 - x), width=1000) for x in lefts)
    assert sorted(camera.visits()) == ["1", "unknown"]
    ends = [sorted(each, key=lambda face: face.box) for each in (camera.faces[0], camera.faces[-1])]
    assert [face.visit for face in ends[0]] == [face.visit for face in ends[1]][::-1]


def test_a_blurred_start_is_never_unknown():
    camera = Camera().show([frame((1, 4), blur=9)] * 15).show(stay(1, 3))
    assert camera.visits() == ["1"]
    assert "unknown" not in {face.verdict.reason for faces in camera.faces for face in faces}


def test_a_face_that_stays_blurred_is_low_quality():
    assert Camera().show([frame((STRANGER, 4), blur=9)] * 4).visits() == ["low_quality"]


def test_a_blurred_stranger_does_not_inherit_a_name():
    camera = Camera().show(stay(1, 3)).show([frame((STRANGER, 4), blur=9)] * 4)
    assert {face.verdict.person for [face] in camera.faces[3:]} == {None}


def test_a_soft_face_is_enough_to_tell_two_strangers_apart():
    camera = Camera().show([frame((STRANGER, 4), blur=4)] * 4)
    assert camera.show(stay(OTHER_STRANGER, 4)).visits() == ["low_quality", "unknown"]


def test_a_moment_in_which_a_face_looks_like_another_is_no_visit():
    assert Camera().show(stay(1, 3) + stay(STRANGER, 1) + stay(1, 3)).visits() == ["1"]


def test_a_face_that_does_not_change_is_embedded_once_a_second():
    camera = Camera().show([frame((1, 4))] * 22)
    assert camera.embedded == 2 + 4


def test_a_sure_face_gets_exact_landmarks_only_when_it_is_embedded(monkeypatch):
    camera, refine = Camera(), Mock(wraps=engine("deep").detector.refine)
    monkeypatch.setattr(engine("deep").detector, "refine", refine)
    assert camera.show([frame((1, 4))] * 10).embedded == refine.call_count == 3


def test_a_face_at_any_angle_is_embedded_no_more_often_than_in_a_photo():
    options, turned = DetectOptions(any_angle=True), photo(1, 4).rotate(90, expand=True)
    still, camera = Camera(), Camera(options=options)
    still.analyser.analyse(encode(turned, "PNG"), options)
    assert camera.show([Picture(np.asarray(turned))]).visits() == ["1"]
    assert camera.embedded == still.embedded


def test_a_visit_ends_when_time_passes_with_no_frames():
    camera = Camera().show(stay(1, 2))
    camera.tracker.wait(4)
    assert camera.tracker.take_events() == []
    camera.tracker.wait(6)
    assert [(each.kind, each.end) for each in camera.tracker.take_events()] == [("left", 0.2)]


@pytest.mark.parametrize(("step", "visits"), [(-0.1, 1), (0, 1), (-60, 4)])
@pytest.mark.parametrize(("person", "verdict"), [(1, "1"), (STRANGER, "unknown")])
def test_the_clock_may_stand_still_or_step_back(person, verdict, step, visits):
    assert Camera().show(stay(person, 4), step=step).visits() == [verdict] * visits


def test_one_poor_frame_is_a_visit_only_if_it_shows_somebody_known():
    assert Camera().show([frame((STRANGER, 4), blur=4)]).visits() == []
    assert Camera().show([frame((1, 4), blur=4)]).visits() == ["1"]


def test_the_very_next_frames_follow_a_change_of_the_gallery():
    camera = Camera().show([frame((STRANGER, 4))] * 12)
    camera.tracker.use(recogniser().changed([subject("deep", STRANGER)]))
    camera.show([frame((STRANGER, 4))] * 6)
    camera.tracker.use(recogniser())
    camera.show([frame((STRANGER, 4))])
    assert camera.faces[-1][0].verdict.person is None
    assert camera.visits() == ["unknown", str(STRANGER), "unknown"]


def test_a_recording_waits_for_the_name():
    camera = Camera(patient=True).show([frame((STRANGER, 4))] * 12)
    camera.tracker.use(recogniser().changed([subject("deep", STRANGER)]))
    assert camera.visits() == [str(STRANGER)]


def test_memory_is_flat_however_long_a_camera_runs():
    def faces_alive():
        gc.collect()
        return sum(type(each) is Face for each in gc.get_objects())

    camera = Camera()
    before = faces_alive()
    camera.show([frame((STRANGER, 4))] * 30, step=2)
    assert faces_alive() - before <= 2 * MAX_BEST_FACES + MAX_RECENT_FACES + 1
    camera.tracker.wait(camera.time + 10)
    assert faces_alive() == before


def test_more_faces_and_more_tests_each_lower_a_score():
    matcher, probe = VisitMatcher(recogniser(), 0.001), face("deep", 1, 4)

    def score(faces, test):
        pool = FacePool()
        for time in range(faces):
            pool.add(time, probe)
        return matcher.assess(pool, test).verdict.score

    photo_score = recogniser().identify([probe])[0].score
    assert photo_score > score(1, 1) > score(8, 1) > score(8, 100)
    stricter = recogniser().threshold(0.001 / 4) - recogniser().threshold(0.001)
    assert score(1, 1) == pytest.approx(photo_score - stricter, abs=1e-5)


def room(size=(640, 480)):
    """A scene with nobody in it, but with the sharp edges that compression disturbs."""
    tiles = np.random.default_rng(0).integers(60, 200, (9, 12, 3), np.uint8)
    return Image.fromarray(tiles).resize(size, Image.Resampling.NEAREST)


def with_face(image, face, place):
    image = image.copy()
    image.paste(face, place)
    return image


def with_noise(images):
    cv2.setRNGSeed(0)
    for pixels in map(np.asarray, images):
        noise = cv2.randn(np.empty(pixels.shape, np.int16), (0, 0, 0), (4, 4, 4))
        yield cv2.add(pixels, noise, dtype=cv2.CV_8U)


def streamed(images):
    return [encode(Image.fromarray(pixels)) for pixels in with_noise(images)]


class TestAnEmptyScene:
    @pytest.fixture
    def watch(self, monkeypatch):
        """Show JPEGs to a camera, and check it against one that searches every frame."""

        def watch(jpegs, **options):
            camera, thorough = (Camera(options=DetectOptions(**options)) for _ in range(2))
            camera.show(map(Picture, jpegs))
            monkeypatch.setattr(scene, "MAX_AGE_SECONDS", 0)
            thorough.show(map(Picture, jpegs))
            assert len(camera.searched) < len(thorough.searched) == len(jpegs)
            assert camera.visits() == thorough.visits()
            return camera, thorough

        return watch

    def test_is_searched_once_a_second_in_spite_of_noise_and_compression(self):
        assert Camera().show(map(Picture, streamed([room()] * 11))).searched == [0, 5, 10]
        video = Clip(clip(with_noise([room()] * 11), fps=5, encoder={"g": "4"}))
        frames = (Picture(each.pixels()) for each in video.frames())
        assert Camera().show(frames).searched == [0, 5, 10]

    @pytest.mark.parametrize("min_face", [None, 20])
    def test_a_small_face_in_full_hd_is_seen_in_its_first_frame(self, watch, min_face):
        empty = room((1920, 1080))
        entered = with_face(empty, photo(1, 4).resize((56, 64)), (1333, 777))  # a face of 30 px
        camera, thorough = watch(streamed([empty] * 2 + [entered] * 2), min_face=min_face)
        assert camera.searched == [0, 2, 3]
        assert camera.faces == thorough.faces
        assert camera.faces[2]

    def test_a_dim_face_is_named_as_soon_as_if_every_frame_were_searched(self, watch):
        dark = Image.new("RGB", (320, 240), (20, 20, 20))
        dim = with_face(dark, orl(1, 4).point(lambda level: level // 6), (100, 60))
        camera, thorough = watch([encode(each) for each in [dark] * 3 + [dim] * 3])
        assert (camera.faces, camera.events) == (thorough.faces, thorough.events)
        assert camera.visits() == ["1"]

    def test_a_change_that_is_too_slow_to_show_between_two_frames_adds_up(self, watch):
        empty = Image.new("RGB", (280, 320), "grey")
        fade = [Image.blend(empty, photo(1, 4), step / 30) for step in range(15)]
        camera, thorough = watch([encode(each) for each in fade])
        assert camera.searched[:2] == [0, 2]
        assert camera.events[0].end == thorough.events[0].end
        assert camera.visits() == ["1"]

    def test_every_frame_is_searched_until_the_last_visit_has_ended(self):
        camera = Camera().show(stay(1, 2)).show([frame()] * 20, step=0.4)
        assert camera.searched == [*range(17), 19]

    def test_a_frame_of_another_size_or_from_another_time_is_searched(self):
        camera = Camera().show([frame(), frame(width=400)]).show([frame(width=400)] * 2, step=-60)
        assert camera.searched == [0, 1, 3]

    def test_a_frame_that_is_cut_short_is_still_refused(self):
        jpeg = encode(Image.new("RGB", (640, 480), "grey"))
        with pytest.raises(CutShort):
            Camera().show([Picture(jpeg), Picture(jpeg[:-500])])


class TestLiveness:
    def test_a_name_takes_three_live_frames(self):
        assert Camera().show(stay(1, 2), LIVE).visits() == ["too_brief"]
        camera = Camera().show(stay(1, 3), LIVE)
        assert [(each.verdict.person, each.verdict.live) for each in camera.events] == [("1", 0.99)]

    def test_one_refused_frame_is_outvoted(self):
        camera = Camera().show(stay(1, 1), SPOOF).show(stay(1, 4), LIVE)
        assert camera.visits() == ["1"]

    def test_a_print_that_passes_now_and_then_is_a_spoof(self):
        camera = Camera()
        for _ in range(5):
            camera.show(stay(1, 2), SPOOF).show(stay(1, 1), LIVE)
        assert camera.visits() == ["spoof"]
        assert {face.verdict.score for [face] in camera.faces} == {0}

    @pytest.mark.parametrize("blur", [0, 9])
    def test_a_live_stranger_lends_nothing_to_a_print(self, blur):
        camera = Camera().show([frame((STRANGER, 4), blur=blur)] * 8, LIVE)
        camera.show(stay(1, 1), LIVE).show(stay(1, 6), SPOOF)
        assert "1" not in camera.visits()

    def test_a_print_does_not_prolong_a_live_visit(self):
        camera = Camera().show(stay(1, 3), LIVE).show(stay(1, 10), SPOOF, step=1)
        assert camera.visits() == ["1", "spoof"]
        assert {face.verdict.person for [face] in camera.faces[3:]} == {None}

    def test_a_check_that_cannot_be_made_gives_its_reason(self):
        camera = Camera().show(stay(1, 4), Liveness(None, "too_close"))
        assert camera.faces[-1][0].verdict.reason == "too_close"
        assert camera.visits() == ["too_close"]
