"""Every route, through a client that openapi-python-client generates from a running server."""

import base64
import importlib
import io
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clips import clip
from tests.faces import encode, group, photo
from tests.server import Server

ADA, GRACE, PAIR = encode(photo(1, 1)), encode(photo(5, 1)), encode(group([(1, 1), (5, 1)]))


class GeneratedClient:
    """Calls an operation by its id, and notes which ones have been called."""

    def __init__(self, server):
        self.models = importlib.import_module("generated.models")
        self._file = importlib.import_module("generated.types").File
        self.client = importlib.import_module("generated").AuthenticatedClient(
            server.url, server.key, httpx_args={"trust_env": False}
        )
        paths = server.http.get("/openapi.json").json()["paths"].values()
        self.tags = {each["operationId"]: each["tags"][0] for p in paths for each in p.values()}
        self.called = set()

    def __call__(self, operation, *arguments, status=200, **options):
        module = f"generated.api.{self.tags[operation].lower()}.{operation}"
        call = importlib.import_module(module).sync_detailed
        answer = call(*arguments, client=self.client, **options)
        assert answer.status_code == status, answer.content
        self.called.add(operation)
        return answer.parsed

    def file(self, data):
        return self._file(io.BytesIO(data), "photo.jpg")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    with Server(folder / "data") as server, pytest.MonkeyPatch.context() as patch:
        (folder / "openapi.json").write_text(server.http.get("/openapi.json").text)
        (folder / "config.json").write_text('{"post_hooks": []}')  # formatting it only takes time
        options = "--path openapi.json --config config.json --meta none --output-path generated"
        generator = Path(sys.executable).with_name("openapi-python-client")
        command = [generator, "generate", *options.split(), "--fail-on-warning"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        patch.syspath_prepend(folder)
        api = GeneratedClient(server)
        with api.client:
            yield api


def test_every_route_can_be_called(api):
    models, file = api.models, api.file
    assert api("health").status == api("alive").status == "ok"
    assert api("create_gallery", "office", status=201).name == "office"
    key = models.KeyRequest(models.KeyRequestRole.IDENTIFY, "office")
    made = api("create_key", body=key, status=201)
    assert [each.id for each in api("list_keys").keys] == [made.id]
    assert api("show_own_key").role == "owner"
    api("revoke_key", made.id, status=204)
    api("create_sign_in_link", status=201)

    form = models.EnrolForm(["Ada", "Grâce H"], [file(ADA), file(GRACE)])
    ada, grace = api("enroll", body=form, status=201).enrolled
    for body in models.ImageForm(file(ADA)), file(ADA):
        assert [face.label for face in api("identify", body=body, top=1).faces] == ["Ada"]
    for body in models.ImageForm(file(PAIR)), file(PAIR):
        assert len(api("detect", body=body).faces) == 2
    assert api("preview", body=file(ADA)).width == photo(1, 1).width
    for body in models.ClipForm(images=[file(ADA)] * 5), file(clip([photo(1, 1)] * 25)):
        assert [visit.label for visit in api("visits", body=body).visits] == ["Ada"]
    assert api("verify", body=models.VerifyForm(file(ADA), label="Ada")).match
    assert not api("verify", body=models.VerifyForm(file(ADA), file(GRACE))).match

    assert api("list_people", search="ada").total == 1
    assert api("show_person", "Grâce H").faces[0].face_id == grace.face_id
    change = models.PersonChange.from_dict({"metadata": {"door": 4}})
    assert api("change_person", "Ada", body=change).metadata["door"] == 4
    assert api("show_face", ada.face_id).payload.read().startswith(b"\xff\xd8")
    assert api("move_face", grace.face_id, body=models.FaceChange("Grace")).label == "Grace"
    assert api("show_model").people == 2
    assert api("audit_gallery").duplicates == []
    api("confirm_face", "Ada", ada.face_id, status=204)
    api("confirm_different", "Grace", "Ada", status=204)
    assert [each.other for each in api("audit_gallery").different] == ["Grace"]
    api("unconfirm_face", "Ada", ada.face_id, status=204)
    api("unconfirm_different", "Ada", "Grace", status=204)

    assert api("restore", body=api("back_up"), gallery="office").faces == 2
    api("erase_face", grace.face_id, status=204)
    api("erase_person", "Ada", status=204)
    assert [each.people for each in api("list_galleries").galleries] == [0, 2]
    api("erase_gallery", "office", status=204)
    assert "facecca_" in api("metrics")
    assert api.called == set(api.tags)


def test_errors_arrive_with_their_code_and_details(api):
    models, file = api.models, api.file
    assert api("show_face", "absent", status=404).code is models.ErrorCode.FACE_NOT_FOUND
    assert api("back_up", gallery="absent", status=404).code is models.ErrorCode.GALLERY_NOT_FOUND

    error = api("verify", body=models.VerifyForm(file(PAIR), file(PAIR)), status=422)
    assert error.code is models.ErrorCode.MULTIPLE_FACES
    assert [type(box) for box in error.boxes] == [models.Box] * 2

    form = models.EnrolForm(["Ada"], [file(PAIR), file(b"no image")])
    error = api("enroll", body=form, status=422)
    assert (error.code, error.additional_properties) == (models.ErrorCode.NO_USABLE_IMAGE, {})
    assert [(each.code, len(each.boxes)) for each in error.rejected] == [
        (models.ErrorCode.MULTIPLE_FACES, 2),
        (models.ErrorCode.BAD_IMAGE, 0),
    ]


def test_photos_go_as_base64_and_metadata_in_either_form(api):
    models, ada = api.models, base64.b64encode(ADA).decode()
    api("create_gallery", "staff", status=201)

    def call(operation, model, status=200, **fields):
        return api(operation, body=model.from_dict(fields), gallery="staff", status=status)

    call("enroll", models.EnrolJson, 201, label="7", images=[ada], metadata={"a": 1})
    fields = {"label": ["7"], "images": [], "metadata": [{"name": "Ada"}]}
    form = models.EnrolForm.from_dict(fields)
    form.images = [api.file(ADA)]
    api("enroll", body=form, gallery="staff", status=201)
    [person] = api("list_people", search="ada", gallery="staff").people
    assert person.metadata.to_dict() == {"a": 1, "name": "Ada"}

    assert call("identify", models.ImageJson, image=ada).faces[0].label == "7"
    assert len(call("detect", models.ImageJson, image=ada).faces) == 1
    assert call("verify", models.VerifyJson, image=ada, label="7").other_box is None
    assert api("verify", body=models.VerifyJson(ada, ada)).match
    video = base64.b64encode(clip([photo(1, 1)] * 25)).decode()
    for fields in {"images": [ada] * 5}, {"video": video}:
        assert call("visits", models.ClipJson, **fields).visits[0].label == "7"
    api("erase_gallery", "staff", status=204)
