// Gives the right name to one face of a photo that has just been identified.

/** `face` is from the identification; `search` picks it out of `file`. Resolves to its label. */
export async function teach(api, { file, search, face }, label) {
  const [added] = (await api.enrol([{ file, label }], search)).enrolled;
  if (face.label && face.label !== added.label) await withdraw(api, added, face.label);
  return added.label;
}

/** If this very photo was enrolled under the wrong name, that copy would go on misleading. */
async function withdraw(api, added, wrongLabel) {
  const crop = async ({ face_id }) =>
    new Uint8Array(await (await api.faceImage(face_id)).arrayBuffer());
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  for (const stored of (await api.person(wrongLabel)).faces) {
    if (same(stored.box, added.box) && same(await crop(stored), await crop(added))) {
      await api.moveFace(stored.face_id, added.label);
    }
  }
}
