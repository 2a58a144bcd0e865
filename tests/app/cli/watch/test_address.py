import pytest

from app.cli.failure import Failure
from app.cli.watch.address import parse_address


def parse(text):
    return parse_address(text, "camera", ("rtsp", "https"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(same, same) for same in ("p@ss", "a#b", "50%off", "100%ab", "a:b c", "pä[ss]+&=")]
    + [("p%40ss%2F", "p@ss/"), ("50%2525", "50%25")],
)
def test_a_password_may_be_pasted_or_percent_encoded(typed, meant):
    url = parse(f"rtsp://admin:{typed}@camera:554/live?channel=1")
    assert (url.username, url.password, url.host, url.port) == ("admin", meant, "camera", 554)
    assert url.raw_path == b"/live?channel=1"


def test_a_refusal_lists_the_schemes_that_would_do():
    with pytest.raises(Failure, match="must start with rtsp:// or https://, and then"):
        parse("ftp://camera/")


def test_an_at_sign_after_the_host_does_not_end_a_login():
    assert parse("rtsp://camera:554/v?password=p@s#s").params["password"] == "p@s#s"
    assert parse("rtsp://camera:554/user=a&password=p@ss").host == "camera"
    assert parse("https://hooks.example/a@b").host == "hooks.example"


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:12/secret@camera/",
        "rtsp://admin:p@secret/x@camera/",
        "rtsp://admin:secret?@camera/",
        "rtsp://admin:secret",
        "rtsp://admin:secret@camera:99999",
        "rtsp://admin:secret@a..b/",
        "rtsp://admin:secret@/",
        "ftp://admin:secret@camera/",
        "admin:secret@camera",
    ],
)
def test_a_wrong_or_ambiguous_address_is_refused_without_being_quoted(text):
    with pytest.raises(Failure, match="camera's address") as refusal:
        parse(text)
    assert "secret" not in str(refusal.value)
