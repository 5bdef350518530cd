// What all the tabs share: the language, notices, questions, and moving between tabs.
import { ownTab } from "./storage.js";

const NOTICE_MS = 5000;
const STEADY_MS = 600;
const header = () => document.querySelector("header[data-strings]");
let strings, fading;

export const language = () => header().lang;

export function say(key, values = {}) {
  strings ??= JSON.parse(header().dataset.strings);
  return strings[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** A line that is on screen wherever the page is scrolled to. A warning stays until the next tap or key. */
export function notify(text, kind = "done") {
  const notice = Object.assign(document.getElementById("notice"), { textContent: text, className: kind, hidden: !text });
  clearTimeout(fading);
  if (kind === "done") fading = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

export const warn = (text) => notify(text, "warning");

/** A warning as an element, to put in a tab. */
export const warning = (text) => Object.assign(document.createElement("p"), { className: "status warning", textContent: text });

/**
 * Keeps the second half of a double tap, or a held key, from acting on what the first has just put on screen.
 * After `restart`, the buttons work only once they have been left alone for a moment.
 */
export function steadying(buttons) {
  let timer;
  const mark = (waiting) => buttons().forEach((button) => button.setAttribute("aria-disabled", waiting));
  const restart = () => {
    clearTimeout(timer);
    mark(true);
    timer = setTimeout(() => mark(Boolean((timer = null))), STEADY_MS);
  };
  return { restart, allows: () => !timer || (restart(), false) };
}

let asking = Promise.resolve();

/** Shows HTML over the page, and gives the value of the button that was pressed, or "" if it was dismissed. */
export function question(html) {
  const dialog = document.getElementById("question");
  const steady = steadying(() => dialog.querySelectorAll("button"));
  const show = (resolve) => {
    dialog.firstElementChild.innerHTML = html;
    dialog.returnValue = "";
    dialog.onclick = ({ target }) => target.closest("button") && steady.allows() && dialog.close(target.closest("button").value);
    dialog.onclose = () => resolve(dialog.returnValue);
    steady.restart();
    dialog.showModal();
  };
  return (asking = asking.then(() => new Promise(show)));
}

/** Whether the visitor agrees to something that cannot be undone. */
export async function agrees(text, action) {
  const button = (value, textContent, className) => Object.assign(document.createElement("button"), { value, textContent, className }).outerHTML;
  const buttons = button("", say("page.cancel"), "plain") + button("yes", action, "plain danger");
  return (await question(`${warning(text).outerHTML}<div class="buttons">${buttons}</div>`)) === "yes";
}

export function openTab(name) {
  ownTab.set("tab", name);
  document.body.dataset.tab = name;
  for (const tab of document.querySelectorAll("[role=tab]")) tab.setAttribute("aria-selected", tab.dataset.tabId === name);
}

/** Calls back each time that an element's tab comes into view. */
export function whenShown(element, callback) {
  let shown = false;
  new ResizeObserver(() => {
    const before = shown;
    shown = element.offsetWidth > 0;
    if (shown && !before) setTimeout(callback);
  }).observe(element);
}

/** Browsers have no `navigator.clipboard` without HTTPS, but they still copy a selection. */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true, style: "position: fixed; top: 0; opacity: 0" });
    document.body.append(field);
    field.focus({ preventScroll: true });
    field.setSelectionRange(0, text.length);
    const copied = document.execCommand("copy");
    field.remove();
    if (!copied) return warn(say("page.not_copied"));
  }
  notify(say("page.copied"));
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
