// Sets up the page as a whole.
import { ask, attempt } from "./network.js";
import { notify, openTab } from "./page.js";
import { watchPlayers } from "./sound.js";
import { ownTab } from "./storage.js";

export function start(element) {
  // Gradio takes the page's language and direction from the browser, and this page has its own.
  const { lang, dir } = element.querySelector("header");
  Object.assign(document.documentElement, { lang, dir });
  openTab(ownTab.get("tab", "transcribe"));
  element.querySelector("[role=tablist]").onclick = ({ target }) => target.dataset.tabId && openTab(target.dataset.tabId);
  watchPlayers();

  // With the network down, the other language's page would be the browser's error page.
  element.querySelector("nav").onclick = async (event) => {
    const { href } = event.target;
    if (!href) return;
    event.preventDefault();
    await ask("/manifest.json");
    location.assign(href);
  };
  for (const type of ["online", "offline"]) addEventListener(type, () => attempt("/manifest.json"));
  for (const type of ["pointerdown", "input"]) {
    document.addEventListener(type, () => document.querySelector("#notice.warning") && notify(""), true);
  }
  // A held key must not press a button again and again.
  document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !event.target.matches("#convert-box") && event.preventDefault(), true);
}
