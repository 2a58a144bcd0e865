// What people are called. Someone enrolled under a number or an ID is shown by their real name.

// These are the headings that `facecca enroll` takes for names (app/photos/sheets/headings.py).
const WHO =
  "(employee|emp|staff|member|student|pupil|person|personnel|user|visitor|guest|player|worker" +
  "|resident|contact|customer|patient|volunteer|teacher|child|attendee|participant)s?";
const heading = (pattern) => new RegExp(`^(${pattern})$`);
const PLAIN_NAME = heading("name|fullname|person|subject");
const NAME = heading(
  `(${WHO}|display|legal|complete)(full)?name|names|nameof${WHO}|nom|nomcomplet|nomprenom|naam` +
    "|nombre|nombrecompleto|nome|nomecompleto|namn|navn|nimi|imieinazwisko|adsoyad|фио|имя" +
    "|姓名|氏名|名前|이름|성명|الاسم|שם",
);
const FIRST_NAME = heading(
  `(${WHO})?(first|given|fore)names?|first|vorname|prenom|voornaam|nombre|nome|imie|имя`,
);
const LAST_NAME = heading(
  `(${WHO})?(last|family|sur)name|last|nachname|familienname|nom|nomdefamille|achternaam` +
    "|apellidos?|cognome|sobrenome|nazwisko|фамилия",
);

const SEARCH_LIMIT = 1000;

/** Text without case, accents, spaces or punctuation. */
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .normalize();

const comparable = (name) => name.normalize().toLowerCase().replace(/\s+/g, " ");

/** Whether a label looks like a number or an ID rather than a name. */
export const isId = (label) => /[\p{Nd}@]/u.test(label);

/** The name to show: that in the metadata if the label is a number or an ID, or else the label. */
export function displayName({ label, metadata }) {
  if (!isId(label)) return label;
  const texts = Object.entries(metadata ?? {}).filter(([, value]) => typeof value === "string");
  const under = (pattern) =>
    texts.find(([key, value]) => value.trim() && pattern.test(folded(key)))?.[1].trim();
  const [first, last] = [under(FIRST_NAME), under(LAST_NAME)];
  return (
    under(PLAIN_NAME) ??
    (first && last ? `${first} ${last}` : (under(NAME) ?? first ?? last ?? label))
  );
}

/** The name with its label, as in "Ada Lovelace (00123)", for where two must be told apart. */
export function distinctName(person) {
  const name = displayName(person);
  return name === person.label ? name : `${name} (${person.label})`;
}

/** `distinctName` for a label alone. It falls back on the label, which is never wrong. */
export async function nameOf(api, label) {
  return isId(label) ? api.person(label).then(distinctName, () => label) : label;
}

/** The label that a typed name means: that of the person who is shown by it, or else itself. */
export async function labelFor(api, typed) {
  const name = typed.trim().normalize();
  if (!name) return name;
  const { people } = await api.people({ search: name, limit: SEARCH_LIMIT });
  if (people.some(({ label }) => label === name)) return name;
  const called = people.filter(
    (person) =>
      displayName(person) !== person.label && comparable(displayName(person)) === comparable(name),
  );
  if (called.length > 1) {
    const labels = called.map(({ label }) => label).join(" or ");
    throw new Error(`Several people are called ${name}. Say which one: ${labels}.`);
  }
  return called[0]?.label ?? name;
}
