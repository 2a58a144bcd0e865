import datetime
import io

import openpyxl
import pytest
from openpyxl.drawing.image import Image

from app.photos.sheets.entries import read_sheet
from app.photos.sheets.layout import SheetOptions
from app.photos.sheets.people import metadata_by_label
from app.photos.sheets.rows import UnclearSheet


def entries(file, **options):
    return read_sheet(file, SheetOptions(**options)).entries


def read_photo_list(file, **options):
    return [(entry.photo, entry.label) for entry in entries(file, **options)]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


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
        (b"path,label\n1.jpg,A\0", "CSV UTF-8"),
        (b"path,label,face\n1.jpg,Ada,0\n2.jpg,Bob,left", "Line 3 has the face left"),
        (b"Department,Photo\nSales,1.jpg", "--label-column"),
        (b"Name,Front,Side\nAda,1.jpg,2.jpg", "Name, Front, Side.*--photo-column"),
        (b"", "heading row"),
        (b"file,who,what\n1.jpg,Ada,L", "file, who, what.*--label-column"),
        (b"1.jpg,Ada,L", "heading row"),
        (b"file,name,person\n1.jpg,Ada,7", "Line 1 .*file, name, person"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("text", "metadata"),
    [
        (
            "Employee ID,Employee Name,Department,Photo\n007,Zoë A,R&D,1.jpg",
            {"Employee ID": "007", "Department": "R&D"},
        ),
        ("Full Name\tBadge Photo\r\nZoë A\t1.jpg\r\n", {}),
        ("Staff,2026\nLast name,First name,Headshot\nA,Zoë,1.jpg", {}),
        ("Nom;Prénom;Matricule;Cliché\nA;Zoë;7;1.jpg", {"Matricule": "7"}),
        ("Työntekijä;Kuva\nZoë A;1.jpg", {}),
        ("Student Name,Manager Name,Scan\nZoë A,Bob,1.jpg", {"Manager Name": "Bob"}),
        ("id,path,label,face\n1,1.jpg,Zoë A,frontal", {"face": "frontal"}),
    ],
)
def test_ordinary_headings_are_understood(save, text, metadata, encoding):
    (entry,) = entries(save("staff.txt", text.encode(encoding)))
    assert (entry.label, entry.photo.name, entry.cells) == ("Zoë A", "1.jpg", metadata)


def test_the_user_can_name_the_columns(save):
    file = save("staff.csv", b"ID,Name,Pay,Front,Side\n7,Ada,9,1.jpg,2.jpg")
    (entry,) = entries(file, label_column="id", photo_column="Side", ignored_columns=["Pay"])
    assert (entry.label, entry.photo.name) == ("7", "2.jpg")
    assert entry.cells == {"Name": "Ada", "Front": "1.jpg"}
    with pytest.raises(UnclearSheet, match=r"no column Badge.*ID, Name, Pay"):
        entries(file, label_column="Badge", photo_column="Side")


def test_a_sheet_of_groups_loses_its_guards_and_its_unnamed_rows(save):
    text = b"path,label,face\n'=1.jpg,'007,1\n2.jpg,,0\n3.jpg,group-0002,0\n4.jpg,'t Hooft,\n"
    sheet = read_sheet(save("groups.csv", text), SheetOptions())
    found = [(entry.photo.name, entry.label, entry.face) for entry in sheet.entries]
    assert (found, sheet.unnamed) == ([("=1.jpg", "007", "1"), ("4.jpg", "'t Hooft", None)], 2)
    plain = entries(save("list.csv", b"1.jpg,'007\n2.jpg,group-0002"))
    assert [entry.label for entry in plain] == ["'007", "group-0002"]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("ID,Name,Photo\n1,John Smith,1.jpg\n2,John Smith,2.jpg", '--label-column "ID"'),
        ("ID,Name,Photo\n1,John Smith,1.jpg\n2,JOHN\xa0SMITH,2.jpg", '--label-column "ID"'),
        ("Team,Name,Photo\nA,John Smith,1.jpg\nB,John Smith,2.jpg", "a label of their own"),
    ],
)
def test_two_people_with_one_name_are_refused(save, text, remedy):
    with pytest.raises(UnclearSheet, match=f"line 2 .* line 3.*{remedy}"):
        metadata_by_label(entries(save("staff.csv", text.encode())))


def test_a_persons_rows_may_differ_in_what_describes_a_photo(save):
    text = b"ID,Name,Photo,Photo ID,Date,Note\n1,Ada,1.jpg,5,May,\n,Ada,2.jpg,6,June,new"
    assert metadata_by_label(entries(save("staff.csv", text))) == {
        "Ada": {"ID": "1", "Note": "new"}
    }


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (123, "00000", "00123"),
        ("00123", "@", "00123"),
        (1001.0, "General", "1001"),
        (123456789012, "General", "123456789012"),
        (42, '"E-"0000', "E-0042"),
        (1234567, "00\\-000", "1234-567"),
        (1.5, "0.00", "1.50"),
        (0.8, "0%", "80%"),
        (datetime.date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
    ],
)
def test_a_workbooks_cells_read_as_they_are_shown(tmp_path, value, number_format, shown):
    book = workbook(["Name", "Photo"], [value, "1.jpg"])
    book.active["A2"].number_format = number_format
    book.save(tmp_path / "staff.xlsx")
    assert read_photo_list(tmp_path / "staff.xlsx") == [(tmp_path / "1.jpg", shown)]


def test_a_workbook_may_have_links_merged_cells_and_other_worksheets(tmp_path):
    file = tmp_path / "staff.xlsx"
    book = workbook(["Name", "Photo"], ["Ada", "see"], [None, '=HYPERLINK("b.jpg","see")'])
    book.active["B2"].hyperlink = "my%20photos\\a.jpg"
    book.active.merge_cells("A2:A3")
    book.create_sheet("Notes", 0).append(["Ask", "HR"])
    book.save(file)
    photos = [(tmp_path / "my photos/a.jpg", "Ada"), (tmp_path / "b.jpg", "Ada")]
    assert read_photo_list(file) == photos

    book.create_sheet("Leavers").append(["Bob", "c.jpg"])
    book.save(file)
    with pytest.raises(UnclearSheet, match=r"Sheet, Leavers.*--worksheet"):
        entries(file)
    assert read_photo_list(file, worksheet="sheet") == photos


def test_a_workbook_that_cannot_be_used_says_why(tmp_path, save):
    book = workbook(["Name", "Photo"], ["Ada"])
    book.active.add_image(Image(io.BytesIO(save("1.jpg", 1, 1).read_bytes())), "B2")
    book.save(tmp_path / "pictures.xlsx")
    workbook(["Name", "Photo"], ["=C2", "1.jpg"]).save(tmp_path / "formula.xlsx")
    causes = {
        tmp_path / "pictures.xlsx": "pictures inside",
        tmp_path / "formula.xlsx": "row 2, column 1, has no saved value",
        save("cut.xlsx", (tmp_path / "formula.xlsx").read_bytes()[:2000]): "damaged",
        save("old.xls", b""): "as .xlsx",
    }
    for file, cause in causes.items():
        with pytest.raises(UnclearSheet, match=cause):
            entries(file)
