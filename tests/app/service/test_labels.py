"""Labels that look the same are the same, and people are found however their names are typed."""

import io
from dataclasses import replace

import pytest

from app.service.errors import Conflict, Invalid
from app.service.labels import normalise
from app.service.search import fold
from app.service.state.edits import Edit
from tests.app.service.people import counts, enrol, state, who

PLAIN, NO_BREAK, ZERO_WIDTH = "Ada King", "Ada\xa0King", "Ada\u200b King"


@pytest.mark.parametrize(
    "typed",
    [
        NO_BREAK,
        "Ada \u3000 King\u200b ",
        "\u200eA\xadda\u202fKing\u200f",
        "Ad\u200da\ufe0f K\u200ci\u2060ng\U000e0041",
    ],
)
def test_what_cannot_be_seen_is_dropped(typed):
    assert normalise(typed) == PLAIN


@pytest.mark.parametrize(
    "label",
    [
        "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627",  # Persian
        "\u0dc1\u0dca\u200d\u0dbb\u0dd3",  # Sinhala
        "\u0d30\u0d3e\u0d2e\u0d28\u0d4d\u200d",  # Malayalam, which may end in a joiner
        "\U0001f469\U0001f3fd\u200d\u2695\ufe0f",
        "\U0001f3f3\ufe0f\u200d\U0001f308",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "1\ufe0f\u20e3",
        "\u845b\U000e0100",
    ],
)
def test_what_changes_the_drawing_is_kept(label):
    assert normalise(label) == normalise(f"\u200d{label}\u200b") == label


def test_folding_drops_accents_but_keeps_letters_apart():
    assert (
        fold("Łukasz_Søren WEIß İpek Y\u0131ld\u0131z Nguyễn")
        == "lukasz soren weiss ipek yildiz nguyen"
    )
    for one, other in ["йи", "がか", ("कु", "क"), "김기"]:
        assert fold(one) != fold(other)
    assert fold("Фёдор") == fold("федор")


def test_a_label_that_looks_enrolled_is_that_person(gallery):
    enrol(gallery, NO_BREAK, 1, [1])
    enrol(gallery, ZERO_WIDTH, 1, [2])
    assert counts(gallery) == {PLAIN: 2}
    with pytest.raises(Invalid, match="empty"):
        gallery.create_person("\u3164\ufe0f")


def test_people_stored_with_invisible_differences_stay_apart(start, database_url):
    gallery = start(url=database_url).gallery()
    for person, label in enumerate([PLAIN, NO_BREAK, ZERO_WIDTH], 1):
        enrol(gallery, "new", person, [1])
        gallery._write(lambda at, to=label: Edit(None, [replace(at.person("new"), label=to)]))

    gallery = start(url=database_url).gallery()
    enrol(gallery, NO_BREAK, 2, [2])
    gallery.update_person(ZERO_WIDTH, metadata={"floor": 3})
    assert counts(gallery) == {PLAIN: 1, NO_BREAK: 2, ZERO_WIDTH: 1}
    before = state(gallery)
    gallery.restore(io.BytesIO(b"".join(gallery.backup())), replace=True)
    assert (state(gallery), who(gallery, 2)) == (before, NO_BREAK)

    with pytest.raises(Conflict, match="merge"):
        gallery.update_person(NO_BREAK, new_label=PLAIN)
    gallery.delete_person(PLAIN)
    with pytest.raises(Conflict, match="Several people"):
        gallery.delete_person(PLAIN)
    gallery.update_person(ZERO_WIDTH, new_label=NO_BREAK, merge=True)
    assert gallery.person(PLAIN).label == NO_BREAK
    gallery.update_person(NO_BREAK, new_label=PLAIN)
    assert counts(gallery) == {PLAIN: 3}


def test_search_and_order_ignore_case_and_accents(gallery):
    for label in "Zoe", "Émile", "Jean_Chrétien", "eve", "1042":
        gallery.create_person(label)
    gallery.update_person("1042", metadata={"name": "Øystein Berg", "rooms": [{"number": 317}]})

    def found(search):
        return [person.label for person in gallery.people(search=search).items]

    assert found("") == ["1042", "Émile", "eve", "Jean_Chrétien", "Zoe"]
    assert found("chretien JEAN") == found("jean chré") == ["Jean_Chrétien"]
    assert found("oystein") == found("berg 317") == ["1042"]
    assert found("name") == found("berg 17") == []
    gallery.update_person("1042", metadata={})
    assert found("oystein") == []
