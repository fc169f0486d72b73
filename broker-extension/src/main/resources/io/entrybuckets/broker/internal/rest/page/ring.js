// Draws a segment's ring of hashes: one arc for each lane.

import { HASHES, width } from "./model.js";
import { duration, html, plural, range, svg, visible, words } from "./text.js";

const RADIUS = 70;
const THICKNESS = 32;
const GAP = 0.003;
/** The parts of a turn that leave room for a number, and that can be seen at all. */
const NUMBERED = 0.045;
const THINNEST = 0.004;

export const colour = (member) => (member ? `owner-${(member.number - 1) % 8}` : "owner-none");

function point(turn, radius) {
  return [radius * Math.sin(2 * Math.PI * turn), -radius * Math.cos(2 * Math.PI * turn)].map((value) => value.toFixed(2));
}

/** In two halves, since one arc cannot be a whole circle. */
function arc(from, to, attributes) {
  const half = (turn) => `A${RADIUS},${RADIUS} 0 0 1 ${point(turn, RADIUS)}`;
  return svg("path", { d: `M${point(from, RADIUS)} ${half((from + to) / 2)} ${half(to)}`, "stroke-width": THICKNESS, ...attributes });
}

function describe(lane) {
  const owner = lane.member ? visible(lane.member.name) : "nobody";
  return `${range(lane.range)}: ${owner}, ${words(lane.reason)}, ${duration(lane.lagMillis)} behind`;
}

function laneArc(lane) {
  const middle = (lane.range.start + lane.range.end + 1) / 2 / HASHES;
  const turn = Math.max(THINNEST, width(lane.range) / HASHES - GAP);
  const [from, to] = [middle - turn / 2, middle + turn / 2];
  const [x, y] = point(middle, RADIUS);
  const numbered = lane.member && turn >= NUMBERED;
  return svg("g", { class: `lane ${colour(lane.member)}` },
    svg("title", {}, describe(lane)),
    arc(from, to, {}),
    lane.waits && arc(from, to, { class: "stripes" }),
    numbered && [svg("circle", { cx: x, cy: y, r: 10 }), svg("text", { class: "number", x, y }, String(lane.member.number))]);
}

function marker(hash) {
  const turn = (hash + 0.5) / HASHES;
  const edge = RADIUS + THICKNESS / 2;
  const corners = [point(turn, edge - 4), point(turn - 0.013, edge + 11), point(turn + 0.013, edge + 11)];
  return svg("polygon", { class: "marker", points: corners.join(" ") }, svg("title", {}, "The located key"));
}

function centre(segment) {
  const lines = (large, small, bad) => [
    svg("text", { class: bad ? "large bad" : "large", y: -6 }, large),
    svg("text", { class: "small", y: 14 }, small),
  ];
  if (segment.lanes.length === 0) return lines("?", segment.error ? "no answer" : "not served here", segment.error);
  if (segment.lanes.every((lane) => lane.reason === "DONE")) return lines("done", "");
  const late = segment.lanes.some((lane) => lane.late);
  return lines(duration(segment.lagMillis), "oldest message", late);
}

/** Marks the located hash, if one is given. */
export function ring(segment, hash) {
  // The narrowest come last, so that a single hash is not painted over.
  const lanes = segment.lanes.toSorted((a, b) => width(b.range) - width(a.range));
  return html("figure", {},
    svg("svg", { class: "ring", viewBox: "-100 -100 200 200", role: "img", "aria-label": segment.lanes.map(describe).join("; ") },
      lanes.length === 0 && svg("g", { class: "owner-none" }, arc(0, 1, {})),
      lanes.map(laneArc),
      centre(segment),
      hash != null && marker(hash)),
    html("figcaption", {},
      html("b", {}, `Segment ${segment.id}`), segment.state === "SEALED" && ", sealed",
      html("span", {}, [plural(segment.buckets, "bucket"), segment.broker].filter(Boolean).join(" on "))));
}
