// The parts of the page that show one subscription. Each returns nodes.

import { keyOf, stateOf, sum } from "./model.js";
import { colour } from "./ring.js";
import { count, duration, hex, html, meaning, name, percent, plural, range, visible, words } from "./text.js";

const MAX_ROWS = 200;
const MAX_FINDINGS = 4;
const SLOW_SHARE = 0.2;

function who(member, otherwise = "nobody") {
  if (!member) return html("span", { class: "member quiet" }, name(otherwise));
  return html("span", { class: `member ${colour(member)}` }, html("span", { class: "badge" }, String(member.number)), name(member.name));
}

const waiting = (...text) => html("span", { class: "waits" }, "▲ ", ...text);
const figure = (text) => ({ text, figure: true });

/** A heading that is a `figure` aligns its column to the right. */
function table(headings, items, cells, empty) {
  if (items.length === 0) return [html("p", { class: "quiet" }, empty)];
  const align = (column) => (headings[column].figure ? { class: "figure" } : {});
  const row = (item) => html("tr", {}, cells(item).map((cell, column) => html("td", align(column), cell)));
  const head = html("tr", {}, headings.map((heading, column) => html("th", align(column), heading.text ?? heading)));
  const rows = html("table", {}, html("thead", {}, head), html("tbody", {}, items.slice(0, MAX_ROWS).map(row)));
  return items.length > MAX_ROWS ? [rows, html("p", { class: "quiet" }, `And ${count(items.length - MAX_ROWS)} more.`)] : [rows];
}

function troubles(model) {
  const unanswered = model.segments.filter((segment) => segment.error)
    .map((segment) => [html("b", {}, `Segment ${segment.id} did not answer. `), visible(segment.error)]);
  const behind = [...new Set(model.keys.filter((key) => key.late).map((key) => key.reason))]
    .map((reason) => [html("b", {}, `${plural(model.keyCounts.get(reason), "key")} behind, ${words(reason)}: `), `${meaning(reason)}.`]);
  const stuck = [...model.members.values()].filter((member) => member.stuckMillis > 0 && member.hungKeys === 0)
    .map((member) => [html("b", {}, name(member.name), " is stuck: "), `its application has ${member.stock ? "acknowledged" : "taken"} no message for ${duration(member.stuckMillis)}.`]);
  const late = [...Map.groupBy(model.lanes.filter((lane) => lane.late && !(lane.retry && lane.keysBehind)), (lane) => lane.reason)]
    .map(([reason, lanes]) => [
      html("b", {}, `${plural(lanes.length, "lane")} held up, ${words(reason)}: `),
      `${meaning(reason)}. About ${plural(sum(lanes, (lane) => lane.lagMessages), "message")} late.`,
    ]);
  return [...unanswered, ...behind, ...late, ...stuck];
}

/** Returns whether all is well, and the sentences that say so or why not. */
export function verdict(model) {
  const found = troubles(model);
  const lines = found.slice(0, MAX_FINDINGS).map((parts) => html("span", {}, "▲ ", parts));
  if (found.length > MAX_FINDINGS) lines.push(html("span", {}, `And ${found.length - MAX_FINDINGS} more.`));
  if (found.length === 0) {
    const backlog = model.lagMillis > 0 ? `The oldest unacknowledged message is ${duration(model.lagMillis)} old.` : "Everything is acknowledged.";
    lines.push(html("span", {}, html("b", {}, "✓ No lane is held up. "), backlog));
  }
  if (model.slowShare > SLOW_SHARE) {
    lines.push(html("span", {}, `${percent(model.slowShare)} of the batches go to several members, from `, name(model.slowProducers.slice(0, 3).join(", ")), "."));
  }
  if (model.delayedMessages > 0) {
    lines.push(html("span", {}, `${plural(model.delayedMessages, "message")} asked for a later delivery, which an ordered stream does not honour.`));
  }
  return { good: found.length === 0, lines };
}

export function totals(model) {
  const members = [...model.members.values()];
  return Object.entries({
    "Members": count(members.length),
    "Messages a second": count(sum(members, (member) => member.rate)),
    "Messages behind, about": count(sum(model.lanes, (lane) => lane.lagMessages)),
    "Oldest message": duration(model.lagMillis),
    "Lanes that wait": `${count(model.lanes.filter((lane) => lane.waits).length)} of ${count(model.lanes.length)}`,
    "Keys behind": count(sum([...model.keyCounts.values()], (keys) => keys)),
    "Batches on the slow path": percent(model.slowShare),
  }).map(([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value)));
}

export function members(model) {
  const rings = Math.max(1, model.segments.filter((segment) => segment.state !== "SEALED").length);
  const sorted = [...model.members.values()].sort((a, b) => b.stuckMillis - a.stuckMillis || a.number - b.number);
  return table(["Member", "Type", figure("Of the rings"), figure("Msg/s"), figure("Oldest"), ""], sorted, (member) => [
    who(member),
    [...member.types].join(", "),
    percent(sum(member.lanes, (lane) => lane.share) / rings),
    count(member.rate),
    duration(member.lagMillis),
    member.stuckMillis > 0 ? waiting(`stuck for ${duration(member.stuckMillis)}`) : "",
  ], "No member is connected.");
}

function state(lane) {
  const next = lane.next ? [" for ", name(lane.next.name)] : [];
  const retry = lane.retry ? [` ${count(lane.retry.failures)}, in ${duration(lane.retry.dueInMillis)}`] : [];
  return html("span", { title: meaning(lane.reason) }, lane.waits ? waiting(words(lane.reason), ...next, ...retry) : words(lane.reason));
}

function bar(lane, mostMessages) {
  const fill = html("span", {});
  fill.style.width = percent(Math.ceil((100 * lane.lagMessages) / mostMessages) / 100);
  return html("span", { class: `bar ${colour(lane.member)}` }, fill);
}

export function lanes(model) {
  // By whole seconds, so that healthy lanes keep their places.
  const seconds = (lane) => Math.floor((lane.lagMillis ?? Number.MAX_SAFE_INTEGER) / 1_000);
  const open = model.lanes.filter((lane) => lane.reason !== "DONE").sort((a, b) => seconds(b) - seconds(a));
  const most = open.reduce((messages, lane) => Math.max(messages, lane.lagMessages), 1_000);
  return table(["Seg.", "Hashes", "Owner", figure("Messages"), "", figure("Oldest"), "State"], open, (lane) => [
    String(lane.segmentId),
    html("code", {}, range(lane.range)),
    who(lane.member),
    count(lane.lagMessages),
    bar(lane, most),
    duration(lane.lagMillis),
    state(lane),
  ], "Every lane is done.");
}

const keyState = (key) => html("span", { title: meaning(key.reason) }, key.waits ? waiting(words(key.reason)) : words(key.reason));

export function keys(model) {
  const sorted = model.keys.toSorted((a, b) => b.waits - a.waits);
  return table(["Seg.", "Key", "State", "Owner", figure("Oldest"), figure("Attempts"), figure("Due in"), "Last error"], sorted, (key) => [
    String(key.segmentId),
    key.key == null ? html("code", { title: "Its hash" }, hex(key.hash)) : name(key.key),
    keyState(key),
    who(key.member),
    duration(key.lagMillis),
    count(key.attempts),
    key.dueInMillis == null ? "" : duration(key.dueInMillis),
    name(key.error ?? ""),
  ], "No key is behind its lane.");
}

export function handovers(model) {
  const party = (id, known) => who(model.members.get(id), known ?? id);
  return table(["At", "Seg.", "Hashes", "From", "To", "Why", figure("Took")], model.handovers, (handover) => [
    new Date(handover.atMillis).toLocaleTimeString("en-GB"),
    String(handover.segmentId),
    html("code", { title: handover.ranges.map(range).join(" ") }, range(handover.ranges[0]), handover.ranges.length > 1 && ` +${handover.ranges.length - 1}`),
    party(handover.from, handover.fromName),
    party(handover.to, handover.toName),
    words(handover.cause),
    handover.from ? duration(handover.millis) : "",
  ], "None since the segments were loaded.");
}

function place({ id, lane, key }) {
  const where = [`in segment ${id}, and belongs to `, who(lane.member), ". "];
  if (key && lane.reason !== "NO_OWNER") {
    const attempts = key.attempts > 0 ? ` It has had ${plural(key.attempts, "attempt")}.` : "";
    const error = key.error == null ? [] : [" Last error: ", name(key.error)];
    return [...where, `It is ${duration(key.lagMillis)} behind. `, keyState(key), `: ${meaning(key.reason)}.${attempts}`, ...error];
  }
  const lag = lane.lagMessages === 0 ? "has nothing waiting" : `is about ${plural(lane.lagMessages, "message")} and ${duration(lane.lagMillis)} behind`;
  return [...where, `Its lane ${lag}. `, state(lane), `: ${meaning(lane.reason)}.`];
}

/** Says where a key is. */
export function located(model, { key, hash, segments }) {
  const open = segments.flatMap(({ id, routedBy, subscriptions }) => subscriptions
    .filter((holder) => holder.name === model.name && holder.lane.reason !== "DONE")
    .map(({ lane, behind }) => ({ id, routedBy, lane: stateOf(lane, model.members), key: behind && keyOf(behind, id, model.members) })));
  const start = [html("b", {}, name(key)), " hashes to ", html("code", {}, hex(hash))];
  if (open.length === 0) return [...start, ", and its segment has not answered."];
  // A key is as late as the first segment that has not finished with it. Which partition has it is up to its producer.
  if (!open[0].routedBy) return [...start, " ", ...place(open[0])];
  return [...start, ".", ...open.filter(({ routedBy }) => routedBy).flatMap((found) => [html("br", {}), `By ${found.routedBy} it is `, ...place(found)])];
}
