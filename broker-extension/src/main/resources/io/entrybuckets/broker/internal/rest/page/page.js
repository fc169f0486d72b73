// Asks the broker, and keeps the page up to date. The topic and the subscription are in the address, after the #.

import * as board from "./board.js";
import { Numbering, subscription, subscriptionNames } from "./model.js";
import { ring } from "./ring.js";
import { html, visible } from "./text.js";

const POLL_MILLIS = 1_000;
const TIMEOUT_MILLIS = 25_000;
const LARGE_RINGS = 6;

const $ = (id) => document.getElementById(id);
const chosen = (what) => new URLSearchParams(location.hash.slice(1)).get(what);

let token = "";
let paused = false;
let timer;
/** All that belongs to the chosen topic. An answer for an earlier one finds it replaced, and is dropped. */
let shown;

class Refused extends Error {
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

async function get(path, query = {}) {
  const response = await fetch(`../${path}?${new URLSearchParams(query)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MILLIS),
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Refused(response.status, body.reason ?? `The broker answered with HTTP ${response.status}.`);
}

/** Takes a name as Pulsar's tools do: in full, without its domain, or alone in public/default. */
function pathOf(topic) {
  const [, domain = "topic", namespace = "public/default", local] = topic.match(/^(?:(\w+):\/\/)?(?:([^/]+\/[^/]+)\/)?(.*)$/s);
  return [domain, ...namespace.split("/"), local].map(encodeURIComponent).join("/");
}

function tell(text, bad = false) {
  $("notice").hidden = !text;
  $("notice").className = bad ? "banner bad" : "banner";
  $("notice").textContent = visible(text);
}

function explain(error) {
  if (!(error instanceof Refused)) return "The broker does not answer. This page keeps trying.";
  if (error.status !== 401) return error.message;
  return token ? "The broker does not accept this token." : "This broker asks for a token.";
}

/** Leaves a list alone unless it has changed, since it may be open. */
function offer(list, values) {
  if (JSON.stringify(values) !== JSON.stringify([...list.options].map((option) => option.value))) {
    list.replaceChildren(...values.map((value) => html("option", { value }, visible(value))));
  }
}

function draw() {
  const { status, numbering, place } = shown;
  const names = subscriptionNames(status);
  const name = chosen("subscription") ?? names[0];
  const known = names.includes(name);
  offer($("subscription"), names);
  if ($("subscription").value !== name) $("subscription").value = name;
  $("subscriptions").hidden = names.length === 0;
  $("board").hidden = !known;
  if (!known) {
    const trouble = status.segments.find((segment) => segment.error)?.error;
    const absent = `No entry-buckets consumer has read ${status.topic}${name ? ` as ${name}` : ""} yet.`;
    return tell(trouble ?? (status.enabled ? absent : `${status.topic} is not enabled: run entry-buckets enable.`), Boolean(trouble));
  }
  tell(status.enabled ? "" : `${status.topic} is not enabled, so its consumers are refused.`, true);
  const model = subscription(status, name, numbering);
  const { good, lines } = board.verdict(model);
  document.title = `${good ? "" : "▲ "}${visible(name)} on ${visible(status.topic)}`;
  $("verdict").className = good ? "banner good" : "banner bad";
  $("verdict").replaceChildren(...lines);
  for (const part of ["totals", "members", "lanes", "handovers", "keys"]) $(part).replaceChildren(...board[part](model));
  $("rings").classList.toggle("many", model.segments.length > LARGE_RINGS);
  $("rings").replaceChildren(...model.segments.map((segment) => ring(segment, place?.segmentIds.includes(segment.id) ? place.hash : null)));
  if (place) $("located").replaceChildren(...board.located(model, place));
}

async function locate(target) {
  const { key } = target;
  const found = await get(`${target.path}/locate`, { key });
  if (key === target.key) target.place = { key, hash: found.hash, segmentIds: found.segments.map((segment) => segment.id), segments: found.segments };
}

async function refresh() {
  clearTimeout(timer);
  const target = shown;
  const turn = ++target.turn;
  const isCurrent = () => target === shown && turn === target.turn;
  const startMillis = performance.now();
  let signedOut = false;
  try {
    const status = await get(target.path, { handovers: true });
    if (target.key != null) await locate(target);
    if (!isCurrent()) return;
    target.status = status;
    $("sign-in").hidden = true;
    $("board").classList.remove("stale");
    $("updated").textContent = `As of ${new Date().toLocaleTimeString("en-GB")}`;
    draw();
  } catch (error) {
    if (!isCurrent()) return;
    signedOut = error.status === 401;
    $("sign-in").hidden = !signedOut && error.status !== 403;
    $("board").classList.add("stale");
    tell(explain(error), !signedOut || token !== "");
  }
  // A large topic is asked less often, so that watching it stays a small load.
  if (!paused && !signedOut) timer = setTimeout(poll, Math.max(POLL_MILLIS, 4 * Math.min(performance.now() - startMillis, 2_500)));
}

function poll() {
  if (shown && !paused && !document.hidden) refresh();
}

/** Suggestions are a convenience: a role may read a topic without being allowed to list its namespace. */
function suggestTopics(path) {
  const namespace = path.split("/").slice(1, 3).join("/");
  get(`namespaces/${namespace}`).then((list) => offer($("topics"), list.topics), () => {});
}

function open() {
  const topic = chosen("topic");
  const path = pathOf(topic ?? "");
  $("topic").value = topic ?? "";
  if (shown?.path !== path) {
    shown = topic ? { path, numbering: new Numbering(), turn: 0 } : undefined;
    $("board").hidden = $("subscriptions").hidden = true;
    $("located").replaceChildren();
    suggestTopics(path);
  }
  if (shown) refresh();
  else tell("Name a topic, such as topic://public/default/orders or persistent://public/default/orders.");
}

function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("choose", () => (location.hash = new URLSearchParams({ topic: $("topic").value.trim() })));
onSubmit("locate", () => {
  shown.key = $("key").value;
  refresh();
});
onSubmit("sign-in", () => {
  // As it stands in client.conf, or in a header.
  const typed = $("token").value.trim().replace(/^(token:|bearer\s)\s*/i, "");
  $("token").value = "";
  if (!/^[\x21-\x7e]+$/.test(typed)) return tell("That is not a token: it has spaces, or letters that no token has.", true);
  token = typed;
  shown = undefined;
  open();
});
$("subscription").addEventListener("change", () => {
  location.hash = new URLSearchParams({ topic: chosen("topic"), subscription: $("subscription").value });
});
$("pause").addEventListener("click", () => {
  paused = !paused;
  $("pause").textContent = paused ? "Resume" : "Pause";
  poll();
});
document.addEventListener("visibilitychange", poll);
addEventListener("hashchange", open);
open();
