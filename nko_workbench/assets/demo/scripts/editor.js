// The text box of the Review tab. The row's own lines above it show what will be stored.
import { connectKeyboard } from "./keyboard.js";
import { askCorpus } from "./login.js";
import { caught, newestOnly, pause } from "./network.js";
import { say } from "./page.js";
import { lasting } from "./storage.js";
import { changeWord, onWord } from "./words.js";

const TYPING_MS = 150;

export class Editor {
  #newest = newestOnly();
  #shown; // What the server said of the row: its id, version and text.
  #written; // The previewed text, or null while the preview lags behind the box.

  /** Drafts are kept under `draftsKey()`, by row. */
  constructor(element, draftsKey) {
    this.find = (selector) => element.querySelector(selector);
    this.box = this.find("#review-box");
    this.draftsKey = draftsKey;
    connectKeyboard(element, this.box);
    this.box.oninput = () => this.#typed();
    this.find("#undo").onclick = () => this.#replace(this.#shown.text);
    onWord(this.find("#queue"), (token) => this.#tapped(token));
  }

  get changed() {
    return Boolean(this.#shown) && this.box.value.trim() !== this.#shown.text;
  }

  /** The text, with the version that it was typed against. */
  get work() {
    return { row: this.#shown.row, version: this.#draft?.version ?? this.#shown.version, text: this.box.value };
  }

  get #draft() {
    return lasting.get(this.draftsKey(), {})[this.#shown.row];
  }

  open(shown) {
    this.#newest();
    this.#shown = shown.row ? shown : null;
    this.#written = shown.text;
    this.find("#editor").hidden = !this.#shown;
    this.box.value = this.#shown ? (this.#draft?.text ?? shown.text) : "";
    if (this.changed) this.#preview();
    this.#label();
  }

  #replace(text) {
    this.box.value = text;
    this.#typed();
  }

  #typed() {
    const { row, version, text } = this.work;
    lasting.put(this.draftsKey(), row, this.changed ? { version, text } : null);
    this.#label();
    this.#preview();
  }

  #label(note = say(this.changed ? "review.previewed" : "words.help")) {
    this.find("#accept").textContent = say(this.changed ? "review.save" : "review.accept");
    this.find("#undo").hidden = !this.changed;
    this.find("#preview").textContent = note;
  }

  #preview = caught(
    (refusal) => this.#label(refusal),
    async () => {
      const signal = this.#newest();
      const lines = this.find("#queue .lines");
      this.#written = null;
      lines.setAttribute("aria-busy", true);
      await pause(TYPING_MS);
      signal.throwIfAborted();
      const onDrop = () => this.#label(say("review.not_previewed"));
      const answer = await askCorpus("preview", { body: { row: this.#shown.row, text: this.box.value }, signal, onDrop });
      this.#label();
      this.#written = answer.written;
      // The keys stay under the thumb: the lines never shrink, and the page scrolls by as much as they grow.
      const [{ height }, { top }] = [lines, this.box].map((each) => each.getBoundingClientRect());
      lines.outerHTML = answer.lines;
      this.find("#queue .lines").style.minHeight = `${height}px`;
      scrollBy({ top: this.box.getBoundingClientRect().top - top, behavior: "instant" });
    },
  );

  async #tapped(token) {
    if (!this.#written || this.box.matches(":disabled")) return;
    const body = { row: this.#shown.row, text: this.box.value };
    const audio = this.find("#queue audio");
    const changed = await changeWord({ written: this.#written, token, audio, route: "/corpus/choices", body });
    if (changed !== null) this.#replace(changed);
  }
}
