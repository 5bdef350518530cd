// Records or takes a file, and holds it until the server has it.
import { ask, caught, newestOnly } from "./network.js";
import { agrees, saveFile, say } from "./page.js";
import { unsentSound } from "./storage.js";

export class Recorder {
  #newest = newestOnly();
  #microphone = null;
  #unsent = null;

  /** `mayReplace` asks whether the transcript on the page may go, and `onSent` takes the new recording's token. */
  constructor(root, mayReplace, onSent) {
    const find = (this.find = (selector) => root.querySelector(selector));
    Object.assign(this, { root, mayReplace, onSent });
    find(".record").onclick = () => (this.#microphone ? this.#microphone.stop() : this.#record());
    find(".choose").onclick = () => find("input").click();
    find(".example").onclick = async () => (await this.#makeRoom()) && this.#send(null);
    find(".again").onclick = async () => (await this.mayReplace()) && this.#send(this.#unsent);
    find(".save").onclick = () => saveFile(this.#unsent, this.#unsent.name);
    find(".discard").onclick = async () => (await this.#mayDiscard()) && this.#resume();
    find("input").onchange = async ({ target }) => {
      const [file] = target.files;
      target.value = "";
      if (file && !this.#tooLarge(file) && (await this.#makeRoom())) this.#send(file);
    };
    addEventListener("beforeunload", (event) => this.#microphone && event.preventDefault());
    this.#resume();
  }

  #tell(text, kind = "") {
    Object.assign(this.find(".status"), { textContent: text, className: `status ${kind}` });
  }

  #lock(selector = null) {
    for (const button of this.root.querySelectorAll("button")) button.disabled = Boolean(selector) && button.matches(selector);
  }

  #hold(file) {
    this.#unsent = file;
    this.find(".unsent").hidden = !file;
  }

  #tooLarge(file) {
    const { megabytes } = this.root.dataset;
    if (file.size > megabytes * 1e6) this.#tell(say("demo.too_large", { megabytes }), "warning");
    return file.size > megabytes * 1e6;
  }

  /** Takes up what an earlier visit left unsent. A recording that was broken off waits for the visitor. */
  async #resume() {
    const left = await unsentSound.oldest();
    if (!left || this.#unsent || this.#microphone) return;
    this.#hold(left.file);
    if (!left.whole) this.#tell(say("transcribe.interrupted"), "warning");
    else if (await this.mayReplace()) this.#send(left.file);
  }

  async #mayDiscard() {
    if (this.#unsent && !(await agrees(say("transcribe.discard_unsent"), say("transcribe.delete")))) return false;
    this.#newest();
    if (this.#unsent) unsentSound.forget(this.#unsent.name);
    this.#hold(null);
    this.#tell("");
    return true;
  }

  async #makeRoom() {
    return (await this.mayReplace()) && (await this.#mayDiscard());
  }

  /** With null, asks for the example. */
  async #send(file) {
    const stored = () => file === this.#unsent;
    if (file && this.#tooLarge(file)) return;
    const options = {
      method: "POST",
      body: file ?? undefined,
      signal: this.#newest(),
      onProgress: (share) => this.#tell(`${say("transcribe.sending")} ${Math.round(100 * share)}%`, "busy"),
      onDrop: () => {
        this.#lock();
        this.#tell(say("transcribe.not_sent"), "warning");
        if (!file || stored()) return;
        unsentSound.add(file.name, 0, file);
        unsentSound.finish(file);
        this.#hold(file);
      },
    };
    this.#lock("button");
    this.#tell(say("transcribe.sending"), "busy");
    const upload = async () => {
      const token = await ask(file ? `/recordings?name=${encodeURIComponent(file.name)}` : "/recordings/example", options);
      this.onSent(token, !file);
      if (file) unsentSound.forget(file.name);
      this.#hold(null);
      this.#tell("");
    };
    await caught((reason) => this.#tell(reason, "warning"), upload)();
    if (!options.signal.aborted) this.#lock();
  }

  async #record() {
    if (!navigator.mediaDevices) return this.#tell(say("transcribe.insecure"), "warning");
    this.#lock("button");
    if (!(await this.#makeRoom())) return this.#lock();
    let stream;
    try {
      // The filters meant for calls take away consonants.
      stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } });
      this.#microphone = new MediaRecorder(stream, { audioBitsPerSecond: 64000 });
    } catch {
      this.#lock();
      return this.#tell(say("transcribe.no_microphone"), "warning");
    }
    const [pieces, began] = [[], new Date()];
    const name = () => `${began.toLocaleString("sv").replace(/\D/g, "-")}.${pieces[0]?.type.match(/mp4|ogg/) ?? "webm"}`;
    const timer = setInterval(() => {
      const seconds = Math.floor((Date.now() - began) / 1000);
      this.find("time").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
      if (seconds >= this.root.dataset.seconds - 1) this.#microphone?.stop();
    }, 250);
    this.#microphone.ondataavailable = ({ data }) => {
      pieces.push(data);
      unsentSound.add(name(), pieces.length, data);
    };
    this.#microphone.onstop = () => {
      clearInterval(timer);
      stream.getTracks().forEach((track) => track.stop());
      this.#microphone = null;
      this.root.classList.remove("recording-now");
      this.#lock();
      this.#hold(new File(pieces, name(), { type: pieces[0]?.type }));
      unsentSound.finish(this.#unsent);
      this.#send(this.#unsent);
    };
    this.#microphone.start(1000);
    this.find("time").textContent = "0:00";
    this.root.classList.add("recording-now");
    this.#lock(".plain");
  }
}
