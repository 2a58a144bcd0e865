import httpx
import pytest
from PIL import Image, ImageOps

from tests.faces import encode, group, orl, photo
from tests.server import enrol, identify

ADA, GRACE, STRANGER = encode(photo(1, 1)), encode(photo(5, 1)), encode(photo(22, 1))
BLANK = encode(Image.new("RGB", (200, 200), "grey"))
PAIR = encode(group([(1, 1), (5, 1)]))


def labels(response):
    faces = sorted(response.json()["faces"], key=lambda face: face["box"]["x_min"])
    return [face["label"] for face in faces]


def test_an_enrolled_person_is_named_and_a_stranger_is_not(tenant):
    assert labels(identify(tenant, ADA)) == [None]
    enrolled = enrol(tenant, ["Ada", "Grace"], ADA, GRACE)
    assert enrolled.status_code == 201
    first = enrolled.json()["enrolled"][0]
    assert (first["label"], first["filename"], first["duplicate"]) == ("Ada", "0.jpg", False)
    assert set(first["box"]) == {"x_min", "y_min", "x_max", "y_max"}

    assert labels(identify(tenant, PAIR)) == ["Ada", "Grace"]
    answer = identify(tenant, STRANGER).json()
    [face] = answer["faces"]
    assert (face["label"], face["reason"], len(face["candidates"])) == (None, "unknown", 2)
    assert answer["model"] == enrolled.json()["model"]


@pytest.mark.parametrize("kind", [None, "image/jpeg", "application/x-www-form-urlencoded"])
def test_the_image_may_be_the_whole_body(tenant, kind):
    enrol(tenant, "Ada", ADA)
    answer = tenant.post("/identify", content=ADA, headers={"content-type": kind} if kind else {})
    assert answer.json() == identify(tenant, ADA).json()


def test_options_choose_the_face_and_the_candidates(tenant):
    enrol(tenant, ["Ada", "Grace"], ADA, GRACE)
    both = identify(tenant, PAIR).json()["faces"]
    [second] = identify(tenant, PAIR, face=1).json()["faces"]
    assert (second["box"], second["label"]) == (both[1]["box"], both[1]["label"])
    assert second["score"] == pytest.approx(both[1]["score"], abs=1e-5)
    assert len(identify(tenant, ADA, top=1).json()["faces"][0]["candidates"]) == 1
    distant = encode(ImageOps.expand(photo(1, 1).reduce(2), 400, "grey"))
    assert [len(identify(tenant, distant, min_face=n).json()["faces"]) for n in (80, 900)] == [1, 0]
    assert identify(tenant, BLANK).json()["faces"] == []
    [whole] = identify(tenant, encode(orl(1, 1)), detect=False).json()["faces"]
    assert whole["box"] == {"x_min": 0, "y_min": 0, "x_max": 92, "y_max": 112}


def test_a_stricter_rate_raises_the_threshold_until_it_is_refused(tenant):
    enrol(tenant, "Ada", ADA)
    loose, strict = (identify(tenant, ADA, false_match_rate=r).json() for r in (0.05, 0.005))
    assert strict["threshold"] > loose["threshold"]
    assert strict["model"]["false_match_rate"] == 0.005
    refused = identify(tenant, ADA, false_match_rate=1e-12)
    assert (refused.status_code, refused.json()["code"]) == (422, "unsupported_rate")


def test_sending_a_photo_again_adds_nothing(tenant):
    [first] = enrol(tenant, "Ada", ADA).json()["enrolled"]
    [again] = enrol(tenant, "Ada", ADA).json()["enrolled"]
    assert (again["face_id"], again["duplicate"]) == (first["face_id"], True)


def test_an_enrolment_tells_who_else_has_that_very_face(tenant):
    def stored(label, face):
        form = {"data": {"label": label}, "files": {"images": PAIR}}
        return tenant.post("/enroll", params={"face": face}, **form).json()["enrolled"][0]

    first = stored("Ada", 0)
    assert stored("Ada", 0)["stored_as"] == stored("Grace", 1)["stored_as"] == []
    assert stored("Bo", 0)["stored_as"] == [{"label": "Ada", "face_id": first["face_id"]}]


def test_an_enrolment_tells_which_faces_of_another_person_it_is_like(camera_server):
    camera_server.http.put("/galleries/alike").raise_for_status()
    faces = [encode(photo(*each)) for each in [(3, 1), (5, 2), (5, 3), (5, 4)]]
    stored = camera_server.enrol("Bo", *faces, gallery="alike").json()["enrolled"]
    [added] = camera_server.enrol("Grace", GRACE, gallery="alike").json()["enrolled"]
    camera_server.http.delete("/galleries/alike").raise_for_status()
    assert added["resembles"] == "Bo"
    assert added["resembles_faces"] == [face["face_id"] for face in stored[1:]]


def test_unusable_images_are_listed_with_their_reasons(tenant):
    bad = [b"not an image", BLANK, PAIR, ADA[:900], b""]
    codes = ["bad_image", "no_face", "multiple_faces", "bad_image", "bad_image"]
    none = enrol(tenant, "Ada", *bad)
    assert (none.status_code, none.json()["code"]) == (422, "no_usable_image")
    assert [each["code"] for each in none.json()["rejected"]] == codes
    assert len(none.json()["rejected"][2]["boxes"]) == 2
    assert enrol(tenant, "Ada", BLANK).json()["code"] == "no_face"
    assert tenant.get("/people").json() == {"people": [], "total": 0, "next_cursor": None}

    some = enrol(tenant, "Ada", ADA, *bad)
    assert some.status_code == 201
    assert [each["code"] for each in some.json()["rejected"]] == codes


@pytest.mark.parametrize("order", ["LLII", "LILI", "ILIL", "IILL", "LIIL"])
def test_labels_pair_with_images_in_any_order(tenant, order):
    sources = {"L": iter([("label", (None, "Ada")), ("label", (None, "Grace"))])}
    sources["I"] = iter([("images", ("a", ADA)), ("images", ("g", GRACE))])
    answer = tenant.post("/enroll", files=[next(sources[kind]) for kind in order]).json()
    pairs = [(face["label"], face["filename"]) for face in answer["enrolled"]]
    assert pairs == [("Ada", "a"), ("Grace", "g")]


def test_verify_compares_with_a_photo_or_a_person(tenant):
    enrol(tenant, "Ada", ADA)

    def verify(image, **against):
        return tenant.post("/verify", files={"image": image, **against})

    assert verify(ADA, other=ADA).json()["match"] is True
    assert verify(STRANGER, other=ADA).json()["match"] is False
    assert verify(ADA, label=b"Ada", other=b"").json()["match"] is True
    assert verify(STRANGER, label=b"Ada").json()["match"] is False
    assert verify(ADA, label=b"Grace").status_code == 404
    assert verify(BLANK, other=ADA).json()["code"] == "no_face"
    assert len(verify(PAIR, other=PAIR).json()["boxes"]) == 2
    assert verify(ADA).status_code == verify(ADA, other=ADA, label=b"Ada").status_code == 422


def test_detect_gives_boxes_landmarks_and_quality(tenant):
    faces = tenant.post("/detect", files={"image": PAIR}).json()["faces"]
    assert [face["box"] for face in faces] == [
        face["box"] for face in identify(tenant, PAIR).json()["faces"]
    ]
    for face in faces:
        box = face["box"]
        assert 0 <= face["quality"] <= 1
        assert [box["x_min"] < x < box["x_max"] for x, _ in face["landmarks"]] == [True] * 5


MULTIPART = {"content-type": "multipart/form-data; boundary=b"}
JSON = {"content-type": "application/json"}
IMAGES = [("images", ADA)] * 3


@pytest.mark.parametrize(
    ("route", "request_", "status", "code"),
    [
        ("GET /nowhere", {}, 404, "not_found"),
        ("GET /people/", {}, 404, "not_found"),
        ("PUT /identify", {}, 405, "method_not_allowed"),
        ("POST /identify", {}, 422, "invalid_request"),
        ("POST /identify", {"content": b"text"}, 422, "bad_image"),
        ("POST /identify?treshold=1", {"content": ADA}, 422, "invalid_request"),
        ("POST /identify?top=1&top=2", {"content": ADA}, 422, "invalid_request"),
        ("POST /identify?top=0", {"content": ADA}, 422, "invalid_request"),
        ("POST /identify?face=best", {"content": ADA}, 422, "invalid_request"),
        ("POST /identify?face=3", {"content": ADA}, 422, "no_such_face"),
        ("POST /identify?gallery=nope", {"content": ADA}, 404, "gallery_not_found"),
        ("POST /identify?gallery=", {"content": ADA}, 404, "gallery_not_found"),
        ("POST /identify", {"files": {"image": ADA, "top": b"1"}}, 422, "invalid_request"),
        ("POST /identify", {"files": [("image", ADA)] * 2}, 422, "invalid_request"),
        ("POST /identify", {"content": ADA, "headers": MULTIPART}, 400, "bad_multipart"),
        ("POST /enroll", {"json": {"label": "Ada"}}, 422, "invalid_request"),
        ("POST /enroll", {"files": IMAGES}, 422, "invalid_request"),
        ("POST /enroll", {"files": {"label": b"Ada"}}, 422, "invalid_request"),
        ("POST /enroll", {"files": IMAGES, "data": {"label": ["a", "b"]}}, 422, "invalid_request"),
        ("POST /enroll", {"files": IMAGES, "data": {"label": "a", "x": 1}}, 422, "invalid_request"),
        ("POST /enroll", {"files": IMAGES, "data": {"label": "a/b"}}, 422, "bad_label"),
        ("POST /enroll", {"files": [*IMAGES, ("label", b"Zo\xeb")]}, 422, "bad_label"),
        ("PATCH /people/a", {"content": '{"label": ', "headers": JSON}, 400, "bad_json"),
        ("PATCH /people/a", {"content": r'{"label":"\ud800"}', "headers": JSON}, 400, "bad_json"),
        ("PATCH /people/a", {"data": {"label": "b"}}, 422, "invalid_request"),
        ("PATCH /people/a", {"json": {"name": "b"}}, 422, "invalid_request"),
        ("PATCH /people/a", {"json": {"label": "b" * 2**21}}, 413, "too_large"),
        ("POST /restore", {"content": b"no zip"}, 422, "bad_archive"),
    ],
)
def test_every_error_has_one_shape_and_changes_nothing(server, route, request_, status, code):
    answer = server.http.request(*route.split(), **request_)
    assert (answer.status_code, answer.json()["code"]) == (status, code)
    assert answer.json()["message"].endswith(".")
    assert server.http.get("/people").json()["total"] == 0


def test_a_multipart_body_cut_short_enrols_nothing(tenant):
    files = [("images", ADA), ("images", GRACE)]
    whole = httpx.Request("POST", "/", data={"label": "Ada"}, files=files)
    kind = {"content-type": whole.headers["content-type"]}
    for missing in (5, 1000):
        answer = tenant.post("/enroll", content=whole.read()[:-missing], headers=kind)
        assert (answer.status_code, answer.json()["code"]) == (400, "bad_multipart")
    assert tenant.get("/people").json()["total"] == 0
