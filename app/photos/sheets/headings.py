"""Tells from a column's heading what the column holds."""

import re
from unicodedata import combining, normalize

_WHO = (
    "(employee|emp|staff|member|student|pupil|person|personnel|user|visitor|guest|player|worker"
    "|resident|contact|customer|patient|volunteer|teacher|child|attendee|participant)s?"
)
_NUMBER = "(id|identifier|no|nr|num|number|code)"

# Each pattern matches a whole heading, once that is folded.
PLAIN_PHOTO = "file|filename|filepath|image|imagepath|photo|photopath|picture"
PHOTO = ".*(photo|foto|picture|image|portrait|headshot|bild|path).*|file|filename"
PLAIN_NAME = "name|fullname|person|subject"
NAME = (
    f"({_WHO}|display|legal|complete)(full)?name|names|nameof{_WHO}|nom|nomcomplet|nomprenom|naam"
    "|nombre|nombrecompleto|nome|nomecompleto|namn|navn|nimi|imieinazwisko|adsoyad|фио|имя"
    "|姓名|氏名|名前|이름|성명|الاسم|שם"
)
FIRST_NAME = f"({_WHO})?(first|given|fore)names?|first|vorname|prenom|voornaam|nombre|nome|imie|имя"
LAST_NAME = (
    f"({_WHO})?(last|family|sur)name|last|nachname|familienname|nom|nomdefamille|achternaam"
    "|apellidos?|cognome|sobrenome|nazwisko|фамилия"
)
ROLE = _WHO
ROW_NUMBER = _NUMBER
PERSON_ID = (
    f"({_WHO}|badge|card|payroll|membership|roll|personal|mitarbeiter|personeels|national|id)?"
    f"({_NUMBER}|nummer)|badge|uid|uuid|username|login|matricule|matricula|matricola|dni|legajo"
    "|табельныиномер|工号|社員番号"
)
# These can change over the years, but not between two photos in one sheet.
PERSONAL = (
    ".*(email|phone|birth).*|mail|mobile|dob|born|geburtsdatum|department|dept|team|class|company"
    "|abteilung|service|departement|departamento|afdeling|middlename"
)
NEVER_A_LABEL = "face|.*date.*|notes?|comments?|remarks?"


def folded(heading: str) -> str:
    """Return the heading without case, accents, spaces or punctuation."""
    letters = normalize("NFKD", heading.casefold())
    return normalize("NFC", "".join(c for c in letters if c.isalnum() and not combining(c)))


def means(heading: str, *patterns: str) -> bool:
    spellings = {folded(heading), folded(heading.replace("#", "no"))}
    return any(re.fullmatch(pattern, spelling) for pattern in patterns for spelling in spellings)


def describes_person(heading: str) -> bool:
    """Tell whether two values in this column mean two people, unlike those of a date or a note."""
    return means(heading, PERSON_ID, PERSONAL, NAME, FIRST_NAME, LAST_NAME, "name|fullname")
