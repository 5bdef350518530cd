// Requests that wait out a dropped network. Every route may be asked twice without harm.
import { language, say } from "./page.js";

const PATIENCE_MS = 60_000;
const RETRY_MS = 1500;
const GATEWAY_DOWN = [502, 503, 504];

/** The server's own "no", with its reason in the page's language. */
export class Refusal extends Error {
  constructor(status, reason) {
    super(typeof reason === "string" ? reason : say("page.failed"));
    this.status = status;
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A request's status and value. Null if the answer did not come, or was cut off after its first bytes. */
async function answerOf(request, wantsFile) {
  const { status, response } = request;
  if (!status || (status === 200 && !response) || GATEWAY_DOWN.includes(status)) return null;
  if (wantsFile && status === 200) {
    return response.size < Number(request.getResponseHeader("Content-Length")) ? null : { status, value: response };
  }
  try {
    return { status, value: JSON.parse(await response.text()) };
  } catch {
    return status === 200 ? null : { status, value: null };
  }
}

/** One try. Null if the server cannot be reached, or nothing has moved for a long time. */
export function attempt(path, { body, method = body === undefined ? "GET" : "POST", type = "json", onProgress, signal } = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // Unlike fetch, it reports an upload's progress.
    const address = new URL(path, location.href);
    let stalled;
    const moved = () => {
      clearTimeout(stalled);
      stalled = setTimeout(() => request.abort(), body instanceof Blob ? 5 * PATIENCE_MS : PATIENCE_MS);
    };
    address.searchParams.set("language", language());
    request.open(method, address);
    request.responseType = "blob";
    request.onprogress = moved;
    request.upload.onprogress = ({ loaded, total }) => (moved(), onProgress?.(loaded / total || 0));
    request.onloadend = async () => {
      clearTimeout(stalled);
      const answer = await answerOf(request, type === "blob");
      if (!signal?.aborted) document.getElementById("offline").hidden = Boolean(answer);
      resolve(answer);
    };
    signal?.addEventListener("abort", () => request.abort());
    const asJson = body !== undefined && !(body instanceof Blob);
    if (asJson) request.setRequestHeader("Content-Type", "application/json");
    moved();
    request.send(asJson ? JSON.stringify(body) : body);
  });
}

/** The answer, however long the network is away. An aborted `signal` ends the wait with an AbortError. */
export async function ask(path, options = {}) {
  for (;;) {
    const answer = await attempt(path, options);
    options.signal?.throwIfAborted();
    if (answer?.status < 300) return answer.value;
    if (answer) throw new Refusal(answer.status, answer.value);
    options.onDrop?.();
    await pause(RETRY_MS);
    options.signal?.throwIfAborted();
  }
}

/** For requests of which only the newest matters: each call gives a signal, and aborts the one before. */
export function newestOnly() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}

/** Wraps an event's handler, so that a refusal goes to `tell` and an overtaken request goes nowhere. */
export const caught = (tell, work) => async (...given) => {
  try {
    return await work(...given);
  } catch (error) {
    if (error instanceof Refusal) tell(error.message, error);
    else if (error.name !== "AbortError") throw error;
  }
};
