import pytest

from app.photos.sheets import UnclearSheet, read_photo_list


@pytest.mark.parametrize(
    "text",
    [
        'path,label\na/1.jpg,"Zoë, A"\n2.png,007',
        'a/1.jpg,"Zoë, A"\n2.png,007\n',
        '"Zoë, A",a/1.jpg,,\r007,2.png,,\r',
        "\ufeffPath;Label\r\na\\1.jpg;Zoë, A\r\n;\r\n2.png;007\r\n",
        "sep=;\na/1.jpg;Zoe\u0308,\xa0A\n2.png;007\n",
        "sep=;\npath;label\na/1.jpg;Zoë, A\n2.png;007\n",
        "Staff, 2026\n\nId\tFull Name\tFile name\n1\tZoë, A\ta/1.jpg\n2\t007\t2.png\n",
        ',name, label ,path\n,x, "Zoë, A", a/1.jpg\n,name,label,path\n,y,007\xa0,2.png\n',
    ],
)
def test_the_ways_of_saving_a_list_give_the_same_photos(tmp_path, save, text):
    assert read_photo_list(save("list.csv", text.encode())) == [
        (tmp_path / "a/1.jpg", "Zoë, A"),
        (tmp_path / "2.png", "007"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path,label\n1.jpg,Zoë".encode("cp1252"), "CSV UTF-8"),
        ("path,label\n1.jpg,Ada".encode("utf-16"), "CSV UTF-8"),
        ("path,label\n1.jpg,Ada".encode("utf-16-le"), "CSV UTF-8"),
        (b"", "heading row"),
        (b"file,first,last\n1.jpg,Ada,L", "heading row"),
        (b"1.jpg,Ada,L", "heading row"),
        (b"file,name,person\n1.jpg,Ada,7", r"Line 1 .*\(file, name, person\)"),
        (b"path,label\n1.jpg,Lovelace, Ada", "Line 2 has more than 2 cells"),
        (b"path,label,,\n1.jpg,Lovelace, Ada,", "Line 2 has more than 2 cells"),
        (b'path,label\n1.jpg,"Ada\n2.jpg,Bob', "Line 2 has a quote"),
        (b"path,label\n\n1.jpg,Ada\n2.jpg,", "Line 4 has no label"),
        (b"path,label\n1.jpg,1.23457E+11", r"Line 2 has the label 1.23457E\+11"),
        (b"path,label\n1.jpg,#REF!", "Line 2 has the label #REF!"),
    ],
)
def test_an_unclear_list_gets_a_message_that_names_the_cause(save, content, cause):
    with pytest.raises(UnclearSheet, match=cause):
        read_photo_list(save("list.csv", content))
