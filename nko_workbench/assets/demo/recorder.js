// Records or takes a file, uploads it, and only then tells Gradio, by the recording's token.
const root = element.querySelector(".recorder");
const find = (selector) => root.querySelector(selector);
const given = root.dataset;
let microphone, unsent;

function tell(text, kind = "") {
  Object.assign(find(".status"), { textContent: text, className: `status ${kind}` });
}

function lock(...selectors) {
  for (const button of root.querySelectorAll("button")) button.disabled = selectors.some((each) => button.matches(each));
}

// What could not be sent stays on the page, to send again or to save, so that nothing spoken is lost.
function hold(file) {
  unsent = file;
  find(".unsent").hidden = !file;
  URL.revokeObjectURL(find(".unsent a").href);
  if (file) Object.assign(find(".unsent a"), { href: URL.createObjectURL(file), download: file.name });
}

function send(file, spoken = false) {
  if (file?.size > Number(given.bytes)) {
    if (spoken) hold(file);
    return tell(given.tooLarge, "warning");
  }
  const request = new XMLHttpRequest(); // Unlike fetch, it reports an upload's progress.
  const query = new URLSearchParams({ language: given.language, name: file?.name ?? "" });
  request.open("POST", `/recordings${file ? "" : "/example"}?${query}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => tell(`${given.sending} ${Math.round((100 * loaded) / total) || 0}%`, "busy");
  request.onloadend = () => {
    lock();
    if (request.status !== 200) {
      if (spoken) hold(file);
      return tell(request.status === 400 ? request.response : given.failed, "warning");
    }
    if (spoken) hold(null);
    tell("");
    sessionStorage.setItem("recording", request.response);
    trigger("upload", { token: request.response });
  };
  lock("button");
  tell(given.sending, "busy");
  request.send(file);
}

async function record() {
  if (!navigator.mediaDevices) return tell(given.insecure, "warning");
  let stream;
  lock("button");
  try {
    // The filters meant for calls take away consonants.
    stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } });
    microphone = new MediaRecorder(stream, { audioBitsPerSecond: 64000 });
  } catch {
    lock();
    return tell(given.noMicrophone, "warning");
  }
  const chunks = [];
  const began = Date.now();
  const timer = setInterval(() => {
    const seconds = Math.floor((Date.now() - began) / 1000);
    find("time").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    if (seconds >= given.seconds - 1) microphone?.stop();
  }, 250);
  microphone.ondataavailable = ({ data }) => chunks.push(data);
  microphone.onstop = () => {
    clearInterval(timer);
    stream.getTracks().forEach((track) => track.stop());
    microphone = null;
    root.classList.remove("recording-now");
    const type = chunks[0]?.type ?? "";
    const name = `${new Date().toLocaleString("sv").replace(/\D/g, "-")}.${type.match(/mp4|ogg/) ?? "webm"}`;
    lock();
    send(new File(chunks, name, { type }), true);
  };
  microphone.start(1000);
  find("time").textContent = "0:00";
  root.classList.add("recording-now");
  lock(".plain");
  tell("");
}

find(".record").onclick = () => (microphone ? microphone.stop() : record());
find(".choose").onclick = () => find("input").click();
find(".example").onclick = () => send(null);
find(".again").onclick = () => send(unsent, true);
find("input").onchange = ({ target }) => {
  if (target.files[0]) send(target.files[0]);
  target.value = "";
};
addEventListener("beforeunload", (event) => {
  if (microphone || unsent || find(".record").disabled) event.preventDefault();
});

// A phone may reload a page that was out of sight. The token is this tab's alone.
const token = sessionStorage.getItem("recording");
if (token) trigger("upload", { token });
