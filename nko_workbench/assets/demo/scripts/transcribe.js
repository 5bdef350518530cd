// The Transcribe tab: a recording's rows, the visitor's corrections, and what becomes of the recording.
import { ask, caught, newestOnly, pause } from "./network.js";
import { agrees, copy, notify, saveFile, say, warn, whenShown } from "./page.js";
import { Recorder } from "./recorder.js";
import { releaseSound } from "./sound.js";
import { lasting, ownTab } from "./storage.js";
import { changeWord, onWord } from "./words.js";

const POLL_MS = 300;
const ROWS_IN_REACH = 8; // With more, the downloads are above the rows as well as below.
const newest = newestOnly();
let find;
let correcting = Promise.resolve();

/**
 * The recording on the page: its `token` and `name`, the `texts` of its rows, `unsent` corrections by row,
 * and whether it is `safe` to replace, being the example or having been copied, downloaded or kept.
 */
const recording = () => ownTab.get("recording");
const note = (changes) => ownTab.set("recording", { ...recording(), ...changes });
const route = (rest = "") => `/recordings/${recording().token}${rest}`;
const wholeText = () => Object.values({ ...recording().texts, ...recording().unsent }).filter(Boolean).join("\n");

/** Once the server has let the recording go, the page still has its text. */
const orExpired = (work) =>
  caught((reason, { status }) => {
    if (status === 410 && recording()) {
      clear();
      find("#expired").hidden = false;
      find("#expired .written").textContent = wholeText();
      find("#expired").scrollIntoView({ block: "nearest" });
    } else warn(reason);
  }, work);

function clear() {
  releaseSound(find("#rows"));
  for (const part of find("#rows").children) part.replaceChildren();
  find("#fate").hidden = find("#expired").hidden = true;
}

function drawKept() {
  const kept = lasting.get("kept", {});
  const isKept = recording()?.token in kept;
  find("#keep").hidden = find(".not-kept").hidden = isKept || !recording()?.keepable;
  find(".is-kept").hidden = !isKept;
  find("#kept").hidden = !Object.keys(kept).length;
  find("#kept ul").replaceChildren(
    ...Object.entries(kept).map(([token, name]) => {
      const item = find("#kept template").content.cloneNode(true);
      item.querySelector("bdi").textContent = name;
      item.querySelector("button").onclick = () => takeBack(token, name);
      return item;
    }),
  );
}

/** Only the rows that are given are drawn, so an open trace stays open and audio plays on. */
function draw({ progress, rows, downloads, name, keepable }) {
  const [cards, texts] = [find(".cards"), recording().texts];
  for (const { position, html, text } of rows) {
    const card = cards.children[position] ?? cards.appendChild(document.createElement("div"));
    releaseSound(card);
    card.innerHTML = html;
    card.dataset.position = position;
    card.removeAttribute("aria-busy");
    texts[position] = text;
  }
  note({ name, keepable, texts });
  find(".progress").innerHTML = progress;
  find(".downloads.early").innerHTML = cards.children.length > ROWS_IN_REACH ? downloads : "";
  find(".downloads:not(.early)").innerHTML = downloads;
  find("#fate").hidden = false;
  drawKept();
}

const follow = orExpired(async () => {
  const signal = newest();
  clear();
  for (;;) {
    const answer = await ask(route(`?first=${find(".cards").children.length}`), { signal });
    draw(answer);
    if (answer.finished) {
      if (!answer.downloads) note({ safe: true });
      break;
    }
    await pause(POLL_MS);
    signal.throwIfAborted();
  }
  for (const [position, text] of Object.entries(recording().unsent)) correct(position, text);
});

/** Gives a row a text, or with null the machine's again. */
function correct(position, text) {
  const { token } = recording();
  const card = find(".cards").children[position];
  note({ unsent: { ...recording().unsent, [position]: text }, safe: false });
  card.setAttribute("aria-busy", true);
  const send = orExpired(async () => {
    const onDrop = () => notify(say("transcribe.change_unsent"), "waiting");
    let answer, refusal;
    try {
      answer = await ask(`/recordings/${token}/${position}/text`, { body: { text }, onDrop });
    } catch (error) {
      refusal = error;
    }
    if (recording()?.token !== token) return;
    if (refusal?.status === 410) throw refusal;
    const { [position]: _, ...unsent } = recording().unsent;
    note({ unsent });
    card.removeAttribute("aria-busy");
    if (refusal) throw refusal;
    notify("");
    draw(answer);
  });
  correcting = correcting.then(send);
}

async function tapped(token, word) {
  const card = word.closest("[data-position]");
  const { position } = card.dataset;
  if (card.hasAttribute("aria-busy")) return;
  const written = recording().texts[position];
  const changed = await changeWord({ written, token, audio: card.querySelector("audio"), route: route(`/${position}/choices`) });
  if (changed !== null) correct(position, changed);
}

const download = orExpired(async ({ href, download: name }) => {
  await correcting;
  saveFile(await ask(href, { type: "blob" }), name);
  note({ safe: true });
});

const keep = orExpired(async () => {
  await correcting;
  const { token, name } = recording();
  lasting.put("kept", token, name); // First, so that it can be taken back even if the answer is lost.
  let isOwn = false;
  try {
    isOwn = await ask(route("/keep"), { method: "POST" });
    if (!isOwn) warn(say("transcribe.kept_already"));
  } finally {
    if (!isOwn) lasting.put("kept", token, null);
  }
  if (isOwn && recording()?.token === token) note({ safe: true });
  drawKept();
});

const takeBack = caught(warn, async (token, name) => {
  if (!(await agrees(say("transcribe.take_back_asked", { name }), say("transcribe.take_back")))) return;
  await ask(`/recordings/${token}/take-back`, { method: "POST" });
  lasting.put("kept", token, null);
  if (recording()?.token === token) note({ safe: false });
  drawKept();
  notify(say("transcribe.taken_back"));
});

/** Takes the recording off the page, and has the server forget it. */
async function forget() {
  const address = recording() && route("/delete");
  newest();
  ownTab.set("recording", null);
  clear();
  if (address) await ask(address, { method: "POST" });
}

async function mayReplace() {
  if (!recording() || recording().safe) return true;
  return agrees(say("transcribe.replace_asked", { name: recording().name }), say("transcribe.replace"));
}

function onSent(token, synthetic) {
  forget();
  ownTab.set("recording", { token, name: "", texts: {}, unsent: {}, safe: synthetic });
  follow();
}

function onClick(event) {
  const { target } = event;
  if (target.closest("a[download]")) {
    event.preventDefault(); // A plain link could not say why it failed.
    download(target.closest("a"));
  } else if ("copy" in target.dataset) {
    copy(wholeText());
    note({ safe: true });
  } else if (target.matches(".undo")) correct(target.closest("[data-position]").dataset.position, null);
}

export function start(element) {
  find = (selector) => element.querySelector(selector);
  new Recorder(find(".recorder"), mayReplace, onSent);
  element.addEventListener("click", onClick);
  onWord(find(".cards"), tapped);
  find("#keep").onclick = keep;
  find("#delete").onclick = async () => {
    if (!recording().safe && !(await agrees(say("transcribe.delete_asked", { name: recording().name }), say("transcribe.delete")))) return;
    await forget();
    notify(say("transcribe.deleted"));
  };
  drawKept();
  if (recording()) follow();
  // Asked each time, since a reviewer may have taught the model.
  whenShown(element, async () => (find("#about").innerHTML = await ask("/about")));
}
