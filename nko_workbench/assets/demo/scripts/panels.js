// The two panels under the review queue: the decided rows, and teaching the model.
import { askCorpus } from "./login.js";
import { caught, newestOnly, pause } from "./network.js";
import { warn } from "./page.js";
import { ownTab } from "./storage.js";

const POLL_MS = 1000;

/** Loads a panel whenever it is opened, and keeps it open through a reload. */
function whenOpen(panel, load) {
  panel.ontoggle = () => {
    ownTab.set(panel.id, panel.open);
    if (panel.open) load();
  };
  panel.open = ownTab.get(panel.id, false);
}

/** Gives a function that brings the list up to date. */
export function connectDecided(panel, openRow) {
  const [list, newest] = [panel.querySelector("div"), newestOnly()];
  const load = caught(warn, async (first = 0) => {
    const html = await askCorpus(`decided?first=${first}`, { signal: newest() });
    if (!first) list.replaceChildren();
    list.querySelector("[data-more]")?.remove();
    list.insertAdjacentHTML("beforeend", html);
  });
  list.onclick = ({ target: { dataset } }) => (dataset.more ? load(dataset.more) : dataset.row && openRow(dataset.row));
  whenOpen(panel, load);
  return () => panel.open && load();
}

/** The server holds the progress and the result, so any page can follow them. */
export function connectTeaching(panel) {
  const [content, newest] = [panel.querySelector("div"), newestOnly()];
  const follow = caught(warn, async (body) => {
    const signal = newest();
    let state = await askCorpus("teaching", { body, signal });
    for (content.innerHTML = state.html; state.running; content.innerHTML = state.html) {
      await pause(POLL_MS);
      state = await askCorpus("teaching", { signal });
    }
  });
  content.onclick = ({ target }) => {
    if (!target.dataset.action) return;
    target.disabled = true;
    follow({ ...target.dataset });
  };
  whenOpen(panel, follow);
}
