// Playing a row or a word, and saying why when that fails.
import { ask, caught } from "./network.js";
import { warn } from "./page.js";

const fetching = new WeakMap();
let stopWatching = () => {};

/** Puts a player's whole sound in memory, where it plays and seeks with no network. Throws the server's refusal. */
export function fetchSound(audio, signal) {
  const load = async () => {
    audio.dataset.address ??= audio.getAttribute("src");
    try {
      audio.src = URL.createObjectURL(await ask(audio.dataset.address, { type: "blob", signal }));
    } catch (error) {
      fetching.delete(audio);
      throw error;
    }
    audio.preload = "auto";
  };
  if (!fetching.has(audio)) fetching.set(audio, load());
  return fetching.get(audio);
}

/** Frees the sound of the players in a part of the page that is about to be replaced. */
export function releaseSound(element) {
  for (const audio of element.querySelectorAll("audio")) {
    audio.pause();
    URL.revokeObjectURL(audio.src);
  }
}

/** A browser may refuse to play before the visitor has touched the page. The player's own button still works. */
export const play = (audio) => audio.play().catch(() => {});

export async function playStretch(audio, [start, end]) {
  await fetchSound(audio);
  stopWatching();
  if (!audio.readyState) {
    audio.load();
    await new Promise((resolve) => audio.addEventListener("loadedmetadata", resolve, { once: true }));
  }
  audio.currentTime = start;
  await play(audio);
  // The timeupdate event comes only four times a second, which is as long as a word.
  const timer = setInterval(() => {
    if (!audio.paused && audio.currentTime < end) return;
    stopWatching();
    audio.pause();
    audio.currentTime = 0;
  }, 15);
  stopWatching = () => clearInterval(timer);
}

export function watchPlayers() {
  const pauseOthers = ({ target }) => document.querySelectorAll("audio").forEach((other) => other !== target && other.pause());
  // A player cannot say why it failed. Fetching the sound gives the reason, or waits for the network.
  const explain = async ({ target: audio }) => {
    if (audio instanceof HTMLAudioElement && !audio.src.startsWith("blob:")) await fetchSound(audio);
  };
  document.addEventListener("play", pauseOthers, true);
  document.addEventListener("error", caught(warn, explain), true);
}
