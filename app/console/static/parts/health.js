// Whether a gallery is healthy, and what to do if it is not.

import { address } from "../route.js";
import { percent } from "../words.js";
import { linkButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { nameOf } from "./names.js";
import { personLink } from "./page.js";

const TO_AUDIT = ["Open the audit", "audit"];
const TO_ENROL = ["Add photos", "enrol"];

const CONCERNS = {
  probable_mistakes: {
    title: "Some faces seem to have the wrong name",
    advice: "Or someone is enrolled twice. In the audit, put each right or say that it is right.",
    link: TO_AUDIT,
  },
  often_missed: {
    title: "These people will often be missed",
    advice:
      "Check that each face on their page is theirs. Then add clear, recent photos from the " +
      "camera that will see them. Infants and small children stay hard.",
    link: TO_ENROL,
  },
  hard_to_tell_apart: {
    title: "These people are hard to tell apart",
    advice: "They may get each other's names, or none. Add clear photos of each.",
    link: TO_ENROL,
  },
  strangers_named: {
    title: "Strangers may be given a name",
    advice:
      "Put any mistakes right first. If this stays, the server's owner can make matching " +
      "stricter with a lower FACECCA_FALSE_MATCH_RATE.",
    link: TO_AUDIT,
  },
};

export async function healthReport(api, model) {
  const { tone, mark, title, text, link } = summary(model);
  const concerns = await Promise.all(model.concerns.map((each) => concernRow(api, each)));
  return h(
    "section.card.health",
    { class: tone },
    h(
      "header.beside",
      {},
      h("div.badge", {}, icon(mark)),
      h("div", {}, h("h2", {}, title), h("p.muted", {}, text)),
    ),
    link && h("div", {}, screenLink(link)),
    h("ul.rows", {}, concerns),
  );
}

function summary({ verdict, estimated_miss_rate: missRate }) {
  const missed =
    missRate !== null && `Tried on its own photos, it recognises ${percent(1 - missRate)} of them.`;
  if (verdict === "needs_attention") {
    const text = missed || "Here is what to look at.";
    return {
      tone: "needs-attention",
      mark: "warning",
      title: "This gallery needs attention",
      text,
    };
  }
  if (missed) return { mark: "check", title: "This gallery is healthy", text: missed };
  return {
    tone: "untested",
    mark: "photo",
    title: "Too few photos to tell",
    text: "Nothing looks wrong, but with one photo each, people are missed more often. Add two or three more of everyone.",
    link: TO_ENROL,
  };
}

async function concernRow(api, { code, labels }) {
  const { title, advice, link } = CONCERNS[code];
  const names = await Promise.all(labels.map((label) => nameOf(api, label)));
  const people = labels.map((label, index) => [index > 0 && ", ", personLink(label, names[index])]);
  return h(
    "li",
    {},
    h(
      "div.about",
      {},
      h("strong", {}, title),
      h("p.muted", {}, advice),
      labels.length > 0 && h("p", {}, people),
    ),
    screenLink(link, link === TO_ENROL && labels.length === 1 ? { label: labels[0] } : {}),
  );
}

const screenLink = ([text, screen], options) =>
  linkButton(text, address(screen, options), { icon: screen });
