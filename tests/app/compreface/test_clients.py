"""CompreFace's own SDK, and the calls that Double Take makes."""

import pytest
from compreface import CompreFace

from tests.faces import encode, group, photo

pytestmark = pytest.mark.forked_servers

ADA, GRACE, STRANGER = encode(photo(1, 1)), encode(photo(5, 1)), encode(photo(22, 1))
PAIR = encode(group([(1, 1), (5, 1)]))
R = "/api/v1/recognition"


@pytest.fixture
def sdk(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    viseron = {"limit": 0, "det_prob_threshold": 0.8, "prediction_count": 1, "status": False}
    return CompreFace("http://127.0.0.1", str(server.port), viseron)


@pytest.fixture
def key(tenant):
    return tenant.headers["x-api-key"]


def test_the_sdk_adds_recognises_verifies_and_deletes_examples(sdk, key):
    recognition = sdk.init_face_recognition(key)
    faces = recognition.get_face_collection()
    ada, grace = faces.add(ADA, "Ada"), faces.add(GRACE, "Grace")
    assert set(ada) == {"image_id", "subject"}
    assert faces.add(encode(photo(1, 2)), "ADA")["subject"] == "Ada"
    assert faces.list()["faces"][::2] == [ada, grace]

    [known] = recognition.recognize(ADA)["result"]
    [stranger] = recognition.recognize(STRANGER)["result"]
    assert known["subjects"][0]["subject"] == "Ada"
    assert known["subjects"][0]["similarity"] >= 0.6
    assert 0 < stranger["subjects"][0]["similarity"] < 0.4

    [same] = faces.verify(ADA, ada["image_id"])["result"]
    [other] = faces.verify(STRANGER, ada["image_id"])["result"]
    assert (same["subject"], same["similarity"] >= 0.6) == ("Ada", True)
    assert other["similarity"] < 0.4

    assert faces.delete(grace["image_id"]) == grace
    assert faces.delete(grace["image_id"])["code"] == 44
    assert faces.delete_all("ada") == {"deleted": 2}
    assert faces.delete_all("ada") == {"deleted": 0}
    assert faces.delete_all("")["code"] == 26


def test_the_sdk_manages_subjects(sdk, key):
    recognition = sdk.init_face_recognition(key)
    subjects, faces = recognition.get_subjects(), recognition.get_face_collection()
    assert subjects.add("Ada") == {"subject": "Ada"}
    assert subjects.add("ada")["code"] == 43
    faces.add(ADA, "Ada")
    faces.add(encode(photo(1, 2)), "Lovelace")
    assert subjects.update("ada", "Ada") == {"updated": False}
    assert subjects.update("Ada", "ADA") == {"updated": True}
    assert subjects.update("lovelace", "ada") == {"updated": True}
    assert subjects.update("Lovelace", "Ada")["code"] == 42
    assert [face["subject"] for face in faces.list()["faces"]] == ["ADA", "ADA"]

    assert subjects.delete("")["code"] == subjects.delete_all()["code"] == 32
    assert subjects.list() == {"subjects": ["ADA"]}
    assert subjects.delete("ada") == {"subject": "ADA"}
    assert subjects.delete("ada")["code"] == 42


def test_the_sdk_detects_and_compares(sdk, key):
    options = {"face_plugins": "age,landmarks", "status": True, "limit": 1}
    detected = sdk.init_face_detection(key).detect(PAIR, options)
    [face] = detected["result"]
    assert set(face["box"]) == {"probability", "x_min", "y_min", "x_max", "y_max"}
    assert (len(face["landmarks"]), face["execution_time"]["detector"] > 0) == (5, True)
    assert "detector" in detected["plugins_versions"]

    verification = sdk.init_face_verification(key)
    [compared] = verification.verify(ADA, PAIR)["result"]
    ada, grace = sorted(compared["face_matches"], key=lambda match: match["box"]["x_min"])
    assert (ada["similarity"] >= 0.6, grace["similarity"] < 0.4) == (True, True)
    assert "box" in compared["source_image_face"]
    assert verification.verify(PAIR, ADA)["code"] == 31


def test_double_takes_three_calls(tenant):
    def recognize(image):
        url = f"{R}/recognize?face_plugins=undefined&det_prob_threshold=0.8"
        return tenant.post(url, files={"file": ("snapshot.jpg", image)})

    status_light = recognize(STRANGER)
    assert (status_light.status_code, status_light.json()["result"][0]["subjects"]) == (200, [])
    assert tenant.post(f"{R}/faces?subject=ada", files={"file": ADA}).status_code == 201
    [best] = recognize(ADA).json()["result"][0]["subjects"]
    assert (best["subject"], best["similarity"] >= 0.6) == ("ada", True)
    assert recognize(STRANGER).json()["result"][0]["subjects"][0]["similarity"] < 0.4
    assert recognize(encode(photo(1, 1).crop((0, 0, 60, 60)))).json()["code"] == 28
    assert tenant.delete(f"{R}/faces?subject=ada").json() == {"deleted": 1}
    assert tenant.get("/people").json()["total"] == 0


def test_forgetting_a_person_who_has_no_faces_erases_their_name(serve):
    server = serve(engine="paper")
    http = server.http
    http.post(f"{R}/subjects", json={"subject": "Never Photographed"})
    example = http.post(f"{R}/faces?subject=Emptied", files={"file": ADA}).json()
    http.delete(f"{R}/faces/{example['image_id']}")
    assert http.get(f"{R}/subjects").json() == {"subjects": ["Emptied", "Never Photographed"]}

    for subject in "emptied", "Never Photographed":
        assert http.delete(f"{R}/faces", params={"subject": subject}).json() == {"deleted": 0}
    assert http.get(f"{R}/subjects").json() == {"subjects": []}
    stored = b"".join(path.read_bytes() for path in server.data.rglob("*.npz"))
    for name in "Emptied", "Never Photographed":
        assert name.encode() not in stored
        assert name.encode("utf-32-le") not in stored  # as the model's file holds labels


def test_retraining_by_double_take_keeps_a_persons_metadata(tenant):
    tenant.post(f"{R}/faces?subject=Ada", files={"file": ADA})
    tenant.patch("/people/Ada", json={"metadata": {"door": 4}})
    assert tenant.delete(f"{R}/faces?subject=ada").json() == {"deleted": 1}
    assert tenant.get("/people/Ada").json() == {
        "label": "Ada",
        "metadata": {"door": 4},
        "faces": [],
    }
