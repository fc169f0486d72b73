// Everything reaches the page through these, as text nodes: no name or key is ever parsed as markup.

const SVG = "http://www.w3.org/2000/svg";

function filled(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

/** Spells out what could not be seen, or would turn the text around it. */
export const visible = (text) =>
  text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (char) => (char === "\n" ? "\\n" : `\\u${hex(char.charCodeAt(0))}`));

export const name = (text) => html("bdi", { title: visible(text) }, visible(text));

/** Marks each space of a key, since one at its end makes it another key. A copy of it has the real spaces. */
export const keyText = (key) =>
  key === "" ? html("i", {}, "no key") : html("bdi", { class: "key" }, visible(key).split(/(\s)/u).map((part, i) => (i % 2 ? html("span", { class: "space" }, part) : part)));

export const hex = (hash) => hash.toString(16).padStart(4, "0");
export const range = ({ start, end }) => (start === end ? hex(start) : `${hex(start)}-${hex(end)}`);
export const count = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(millis) {
  if (millis == null) return "unknown";
  if (millis < 1_000) return `${Math.round(millis)} ms`;
  if (millis < 120_000) return `${(millis / 1_000).toFixed(millis < 10_000 ? 1 : 0)} s`;
  if (millis < 7_200_000) return `${Math.round(millis / 60_000)} min`;
  return millis < 172_800_000 ? `${(millis / 3_600_000).toFixed(1)} h` : `${Math.round(millis / 86_400_000)} days`;
}

const MEANINGS = {
  FLOWING: "its messages are being delivered",
  DONE: "the segment is sealed, and acknowledged to its end",
  NO_PERMITS: "the owner has no room for more",
  NO_ACK: "the owner has the messages, and acknowledges none",
  HANDOVER: "the last owner has yet to let go, or has left a transaction open",
  GATE: "a parent segment has not finished with these keys",
  RETRY: "a message has failed, and waits for its retry",
  PAUSED: "the owner's application has paused it",
  TOO_MANY_BEHIND: "the owner has so many keys behind that it takes no others",
  TOO_MANY_DELAYED: "the segment has as many delayed messages as it can hold",
  NO_OWNER: "no consumer is connected for these keys",
  HUNG: "a handler does not return",
  STILL_HUNG: "a handler still hangs on a message that was skipped, so restart its consumer",
  FAILED: "a message has failed, and waits for its retry",
  OUTAGE: "most keys fail together, so something that the handlers need is down",
  HOT: "messages come faster than one handler takes them",
  SLOW: "a handler has been running for a while",
  CATCHING_UP: "nothing holds it up any more",
};

/** A later release may name a reason or a cause that this page does not know. */
export const words = (constant) => constant.toLowerCase().replaceAll("_", " ");
export const meaning = (reason) => MEANINGS[reason] ?? words(reason);
