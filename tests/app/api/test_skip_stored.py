from tests.faces import encode, group, photo
from tests.server import enrol

PORTRAIT = encode(photo(5, 1))


def test_a_face_that_another_person_has_is_rejected_only_on_request(tenant):
    [first] = enrol(tenant, "Al", PORTRAIT).json()["enrolled"]
    [refusal] = enrol(tenant, "Bo", PORTRAIT, skip_stored=True).json()["rejected"]
    assert refusal["code"] == "face_exists"
    assert refusal["stored_as"] == [{"label": "Al", "face_id": first["face_id"]}]
    assert tenant.get("/people/Bo").status_code == 404
    assert enrol(tenant, "Bo", PORTRAIT).status_code == 201


def test_one_request_does_not_give_a_face_to_two_people(tenant):
    answer = enrol(tenant, ["Al", "Bo"], PORTRAIT, PORTRAIT, skip_stored=True).json()
    assert [face["label"] for face in answer["enrolled"]] == ["Al"]
    assert [refusal["code"] for refusal in answer["rejected"]] == ["face_exists"]


def test_a_chosen_face_stands_for_its_file_unless_another_is_asked_for(tenant):
    both = encode(group([(5, 1), (8, 1)]))
    [chosen] = enrol(tenant, "Al", both, face=1).json()["enrolled"]
    [again] = enrol(tenant, "Al", both, skip_stored=True).json()["enrolled"]
    assert (again["face_id"], again["duplicate"]) == (chosen["face_id"], True)
    assert enrol(tenant, "Bo", both, skip_stored=True).json()["code"] == "multiple_faces"
    [other] = enrol(tenant, "Al", both, skip_stored=True, face=0).json()["enrolled"]
    assert not other["duplicate"]
