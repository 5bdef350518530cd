// Asking the corpus, which may want a password first.
import { ask, caught } from "./network.js";
import { notify, say, warn } from "./page.js";

let admitted, admit;

function lock(locked) {
  document.body.classList.toggle("locked", locked);
  for (const form of document.querySelectorAll("form.login")) form.hidden = !locked;
}

/** Like `ask`. If the server wants a login, the request waits for it. */
export async function askCorpus(path, options) {
  for (;;) {
    const earlier = admitted;
    try {
      return await ask(`/corpus/${path}`, options);
    } catch (error) {
      if (error.status !== 401) throw error;
    }
    if (admitted === earlier && !admit) admitted = new Promise((resolve) => (admit = resolve));
    if (admit) lock(true);
    await admitted;
  }
}

export function connectLogin(element) {
  const form = element.querySelector("form.login");
  const field = form.querySelector("input");
  const enter = caught(
    (text, { status }) => warn(status === 401 ? say("login.wrong") : text),
    async () => {
      await ask("/login", { body: new Blob([field.value]) });
      field.value = "";
      notify("");
      lock(false);
      admit?.();
      [admit, admitted] = [null, Promise.resolve()]; // A refusal that is still on its way is out of date.
    },
  );
  form.hidden = !admit;
  form.onsubmit = (event) => (event.preventDefault(), enter());
}
