// The Review tab: who reviews, which row is shown, and getting each decision to the corpus.
import { Editor } from "./editor.js";
import { askCorpus, connectLogin } from "./login.js";
import { ask, attempt, caught, newestOnly } from "./network.js";
import { notify, openTab, question, say, steadying, warn, warning, whenShown } from "./page.js";
import { connectDecided, connectTeaching } from "./panels.js";
import { fetchSound, play, releaseSound } from "./sound.js";
import { lasting, ownTab } from "./storage.js";

const HOLD_MS = 15_000;
const REMEMBERED_ROWS = 200;
const SHORTCUTS = { KeyX: "#exclude", KeyS: "#skip", KeyB: "#back" };
const newest = newestOnly();
let find, editor, steady, refreshDecided;
let shown = null; // The server's last answer: a row, or why there is none.
let busy = false;
let soundless = null; // Why the row cannot be heard.

const reviewer = () => lasting.get("reviewer");
const draftsKey = () => `drafts:${reviewer()}`;
const append = (key, row) => ownTab.set(key, [...ownTab.get(key, []).filter((each) => each !== row), row].slice(-REMEMBERED_ROWS));

function sitting(row) {
  ownTab.set("page", ownTab.get("page") ?? crypto.getRandomValues(new Uint32Array(3)).join("-"));
  return { page: ownTab.get("page"), reviewer: reviewer(), row, skipped: ownTab.get("skipped", []) };
}

/** One thing at a time: a tap that comes while another is under way does nothing. */
const alone = (work) =>
  caught(warn, async (...given) => {
    if (busy) return;
    find("#editor").disabled = busy = true;
    try {
      await work(...given);
    } finally {
      find("#editor").disabled = busy = false;
      // On a phone, the keyboard would cover the row.
      if (!document.activeElement.matches("input, [role=tab]")) find(matchMedia("(hover: hover)").matches ? "#review-box" : "#queue").focus({ preventScroll: true });
    }
  });

/** Shows the row of this id, or with null the next that waits. */
async function show(row, { aloud = true } = {}) {
  const signal = newest();
  shown = await askCorpus("show", { body: sitting(row), signal });
  ownTab.set("row", shown.row ?? null);
  releaseSound(find("#queue"));
  find(".private").hidden = false;
  find("#who").textContent = reviewer();
  find("#count").textContent = shown.count;
  find("#queue").innerHTML = shown.card;
  find("#queue").dataset.row = shown.row ?? "";
  find("#back").hidden = !ownTab.get("seen", []).some((each) => each !== shown.row);
  find("#reopen").hidden = !shown.decision;
  editor.open(shown);
  steady.restart();
  soundless = null;
  if (!shown.row) return;
  if (find("#queue").getBoundingClientRect().top < 0) find(".sitting").scrollIntoView();
  const audio = find("#queue audio");
  const missing = (reason) => audio.before(warning((soundless = reason)));
  caught(missing, () => fetchSound(audio, signal).then(() => aloud && audio.offsetWidth && play(audio)))();
}

/**
 * Sends a decision until the corpus has answered. It is stored first, so a reload sends it again.
 * False if the reviewer left a conflict unsettled.
 */
async function settle(decision) {
  const { row } = decision;
  try {
    for (;;) {
      lasting.put("decisions", row, decision);
      const answer = await askCorpus("decide", { body: decision, onDrop: () => notify(say("review.unsent"), "waiting") });
      notify(answer.done ?? "");
      const wish = answer.conflict ? await question(answer.conflict) : "done";
      if (!wish) return false;
      if (wish === "theirs") notify(say("review.theirs_stands"));
      if (wish !== "mine") break;
      decision = { ...decision, version: answer.version };
    }
  } finally {
    lasting.put("decisions", row, null);
  }
  lasting.put(`drafts:${decision.reviewer}`, row, null);
  if (ownTab.get("row") === row) ownTab.set("row", null);
  append("seen", row);
  refreshDecided();
  return true;
}

/** A row that was opened from Search leads back there, and the queue is where it was. */
async function moveOn() {
  const detour = ownTab.get("detour");
  ownTab.set("detour", null);
  if (detour?.tab) openTab(detour.tab);
  await showOrNext(detour?.row ?? null, { aloud: !detour?.tab });
}

/** A row that was left earlier may since have been removed from the corpus. */
async function showOrNext(row, options) {
  try {
    await show(row, options);
  } catch (error) {
    if (!row || error.status !== 400) throw error;
    warn(error.message);
    lasting.put(draftsKey(), row, null);
    await show(null, options);
  }
}

const decide = alone(async (action) => {
  if (action === "save" && soundless && !editor.changed) return warn(soundless);
  if (await settle({ ...editor.work, action, reviewer: reviewer() })) await moveOn();
});

const skip = alone(async () => {
  for (const key of ["seen", "skipped"]) append(key, shown.row);
  notify("");
  await moveOn();
});

const back = alone(async () => {
  const seen = ownTab.get("seen", []).filter((each) => each !== shown.row);
  const row = seen.pop();
  ownTab.set("seen", seen);
  notify("");
  await show(row);
});

const begin = alone(async () => {
  for (const decision of Object.values(lasting.get("decisions", {}))) await caught(warn, settle)(decision);
  if (!find(".private").parentElement.offsetWidth) return;
  if (!reviewer()) await askCorpus("open");
  find(".naming").hidden = Boolean(reviewer());
  if (!reviewer()) return;
  // A new browser tab goes on with the text that an earlier one left unsaved.
  await showOrNext(ownTab.get("row") ?? Object.keys(lasting.get(draftsKey(), {}))[0] ?? null, { aloud: false });
});

/** Opens any row of the corpus. Once it is decided or skipped, the page goes back to `tab`. */
export function openRow(row, tab = null) {
  if (busy) return warn(say("review.unsent"));
  const detour = ownTab.get("detour");
  const left = detour ? detour.row : shown?.decision ? null : ownTab.get("row");
  ownTab.set("detour", { tab, row: left === row ? null : left });
  ownTab.set("row", row);
  shown = null;
  if (tab) openTab("review");
  else begin();
}

export const logOut = alone(async () => {
  if (reviewer()) await askCorpus("hold", { body: sitting(null) });
  await ask("/logout", { method: "POST" });
  lasting.set("reviewer", null);
  for (const key of ["row", "seen", "skipped", "detour", "search", "searched"]) ownTab.set(key, null);
  location.reload(); // Nothing of the corpus stays on the page.
});

async function keepHold() {
  if (busy || !shown || document.hidden) return;
  if (!shown.row) return find("#queue").offsetWidth && begin();
  const answer = await attempt("/corpus/hold", { body: sitting(shown.row) });
  if (answer?.status === 200) find("#count").textContent = answer.value;
}

function onKey(event) {
  if (!find("#queue").offsetWidth || document.querySelector("dialog[open]")) return;
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  const press = (selector) => find(selector).offsetWidth && find(selector).click();
  const audio = find("#queue audio");
  let action;
  // With Alt, so that they work while the reviewer types.
  if (event.altKey && event.code === "KeyP" && audio) action = () => (audio.paused ? play(audio) : audio.pause());
  else if (event.altKey && event.code in SHORTCUTS) action = () => press(SHORTCUTS[event.code]);
  else if (event.key === "Enter" && event.target.matches("body, #queue, #review-box")) action = () => press("#accept");
  else return;
  event.preventDefault();
  if (!event.repeat) action();
}

export function start(element) {
  find = (selector) => element.querySelector(selector);
  editor = new Editor(element, draftsKey);
  steady = steadying(() => element.querySelectorAll(".bar button, #reopen, #back"));
  refreshDecided = connectDecided(find("#decided"), openRow);
  connectTeaching(find("#teaching"));
  connectLogin(element);
  const actions = { accept: () => decide("save"), exclude: () => decide("exclude"), reopen: () => decide("reopen"), skip, back };
  for (const [id, action] of Object.entries(actions)) find(`#${id}`).onclick = () => steady.allows() && action();
  find("#log-out").onclick = logOut;
  find(".naming").onsubmit = (event) => {
    event.preventDefault();
    lasting.set("reviewer", find("#reviewer").value.trim());
    begin();
  };
  document.addEventListener("keydown", onKey);
  setInterval(keepHold, HOLD_MS);
  whenShown(element, () => (shown?.row ? steady.restart() : begin()));
  begin();
}
