// The Search tab. It searches again whenever it comes into view, so a corrected row shows its new text.
import { connectKeyboard } from "./keyboard.js";
import { askCorpus, connectLogin } from "./login.js";
import { caught, newestOnly } from "./network.js";
import { warning, whenShown } from "./page.js";
import { logOut, openRow } from "./review.js";
import { releaseSound } from "./sound.js";
import { ownTab, remember } from "./storage.js";

export function start(element) {
  const find = (selector) => element.querySelector(selector);
  const [box, hits, newest] = [find("#search-box"), find("#hits"), newestOnly()];
  const search = caught(
    (reason) => hits.replaceChildren(warning(reason)),
    async () => {
      const query = ownTab.get("searched", "");
      const html = query.trim() ? await askCorpus("search", { body: { query }, signal: newest() }) : "";
      releaseSound(hits);
      hits.innerHTML = html;
    },
  );

  connectLogin(element);
  connectKeyboard(element, box);
  remember(box, "search", ownTab);
  find("#search-text").onsubmit = (event) => {
    event.preventDefault();
    ownTab.set("searched", box.value);
    search();
  };
  hits.onclick = ({ target }) => target.dataset.row && openRow(target.dataset.row, "search");
  find(".log-out").onclick = logOut;
  whenShown(element, async () => {
    await askCorpus("open");
    find(".private").hidden = false;
    await search();
  });
}
