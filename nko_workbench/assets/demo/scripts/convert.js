// The Convert tab: text as it is typed, and whole files.
import { connectKeyboard } from "./keyboard.js";
import { ask, caught, newestOnly, pause } from "./network.js";
import { copy, saveFile, say, warning } from "./page.js";
import { remember } from "./storage.js";

const TYPING_MS = 150;

/** The options as a query. One that is left to the text is left out. */
function queryOf(fields, more = {}) {
  const values = fields.map((field) => [field.name, field.type === "checkbox" ? String(field.checked) : field.value.trim()]);
  return new URLSearchParams([...values.filter(([, value]) => value), ...Object.entries(more)]);
}

function connectText(element, options) {
  const [box, result, newest] = [element.querySelector("#convert-box"), element.querySelector("#converted"), newestOnly()];
  const convert = caught(
    (reason) => result.replaceChildren(warning(reason)),
    async () => {
      const signal = newest();
      const limit = Number(box.parentElement.dataset.characters);
      if (Array.from(box.value).length > limit) return result.replaceChildren(warning(say("demo.long_text", { limit })));
      if (!box.value.trim()) return result.replaceChildren();
      result.firstElementChild?.setAttribute("aria-busy", true);
      await pause(TYPING_MS);
      signal.throwIfAborted();
      result.innerHTML = await ask(`/convert?${queryOf(options)}`, { body: { text: box.value }, signal });
    },
  );
  connectKeyboard(element, box);
  remember(box, "convert");
  box.addEventListener("input", convert);
  result.onclick = ({ target }) => {
    if ("copy" in target.dataset) copy(result.querySelector("p").textContent);
  };
  convert();
  return convert;
}

function connectFile(element, options) {
  const find = (selector) => element.querySelector(selector);
  const [picker, column, result, newest] = [find("[type=file]"), find("[name=column]"), find("#converted-file"), newestOnly()];
  const { megabytes } = find("#convert-text").dataset;
  let file;
  const convert = caught(
    (reason) => result.replaceChildren(warning(reason)),
    async () => {
      if (!file) return;
      const signal = newest();
      if (file.size > megabytes * 1e6) return result.replaceChildren(warning(say("demo.too_large", { megabytes })));
      result.replaceChildren(Object.assign(warning(say("transcribe.sending")), { className: "status busy" }));
      const answer = await ask(`/convert/file?${queryOf([...options, column], { name: file.name })}`, { body: file, signal });
      const bytes = Uint8Array.from(atob(answer.base64), (each) => each.charCodeAt(0));
      result.innerHTML = answer.html;
      find(".save").onclick = () => saveFile(new Blob([bytes], { type: "application/octet-stream" }), answer.name);
    },
  );
  find(".choose").onclick = () => picker.click();
  picker.onchange = () => {
    file = picker.files[0] ?? file;
    picker.value = "";
    convert();
  };
  column.onchange = convert;
  return convert;
}

export function start(element) {
  const form = element.querySelector(".options");
  const options = Array.from(form.elements);
  for (const field of options) remember(field, `convert:${field.name}`);
  for (const connect of [connectText, connectFile]) form.addEventListener("change", connect(element, options));
}
