// The sheet that opens on a tapped word: hear it, take another reading, join, split or type it.
import { connectKeyboard } from "./keyboard.js";
import { ask, caught, newestOnly } from "./network.js";
import { say, steadying, warning } from "./page.js";
import { playStretch } from "./sound.js";
import { ownTab } from "./storage.js";

const newest = newestOnly();

/** Calls back with the place of a word in `element` when it is tapped, or chosen by key. */
export function onWord(element, callback) {
  const choose = (event) => {
    const word = event.target.closest("[data-word]");
    if (!word || (event.type === "keydown" && !["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    callback(Number(word.dataset.word), word);
  };
  for (const type of ["click", "keydown"]) element.addEventListener(type, choose);
}

/**
 * Offers changes to one token of a row's `written` text, and gives the changed text, or null.
 * `route` and `body` ask the server for the choices. Typing needs no server.
 */
export function changeWord({ written, token, audio, route, body }) {
  const sheet = document.getElementById("word");
  const find = (selector) => sheet.querySelector(selector);
  const [field, offers, tokens, signal] = [find("input"), find(".offers"), written.split(/\s+/), newest()];
  const steady = steadying(() => sheet.querySelectorAll(".offers button, .remove"));
  const draftKey = `${token} ${written}`;
  const draft = ownTab.get("words", {})[draftKey];
  const tell = (text) => offers.replaceChildren(warning(text));
  let changed = null;
  let seconds;
  let own = { first: token, count: 1 }; // The tokens that the field stands for.

  function take(text, first = own.first, count = own.count) {
    changed = [...tokens.slice(0, first), text.trim(), ...tokens.slice(first + count)].filter(Boolean).join(" ");
    sheet.close();
  }

  const hear = caught(tell, () => seconds && playStretch(audio, seconds));
  const load = caught(tell, async () => {
    const answer = await ask(route, { body: { ...body, token }, signal });
    offers.innerHTML = answer.html;
    steady.restart();
    if (answer.word && field.value === tokens[token] && document.activeElement !== field) {
      own = answer.word;
      field.value = own.latin;
    }
    seconds = answer.seconds;
    await hear();
  });

  connectKeyboard(sheet, field);
  find(".hear bdi").textContent = tokens[token];
  find(".hear").onclick = hear;
  find(".close").onclick = () => sheet.close();
  find(".remove").onclick = () => steady.allows() && take("");
  find("form").onsubmit = (event) => (event.preventDefault(), take(field.value));
  field.value = draft ?? tokens[token];
  field.oninput = () => ownTab.put("words", draftKey, field.value);
  offers.replaceChildren(Object.assign(warning(say("words.waiting")), { className: "status busy" }));
  offers.onclick = ({ target }) => {
    const { written, first, count } = target.closest("button")?.dataset ?? {};
    if (written && steady.allows()) take(written, Number(first), Number(count));
  };
  sheet.onclick = ({ target }) => {
    if (target === sheet && steady.allows()) sheet.close(); // A tap beside the sheet.
  };
  steady.restart();
  sheet.showModal();
  load();
  return new Promise((resolve) => {
    sheet.onclose = () => {
      newest();
      ownTab.put("words", draftKey, null);
      resolve(changed);
    };
  });
}
