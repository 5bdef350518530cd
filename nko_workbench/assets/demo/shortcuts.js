// With Alt, so that they work while the reviewer types.
const buttons = { KeyX: "exclude", KeyS: "skip", KeyB: "back" };

document.addEventListener("keydown", (event) => {
  if (!document.getElementById("queue")?.offsetParent || event.repeat || event.ctrlKey || event.metaKey) return;
  if (event.altKey && event.code === "KeyP") {
    const audio = document.querySelector("#queue audio");
    audio?.paused ? audio.play() : audio?.pause();
  } else if (event.altKey && event.code in buttons) {
    document.getElementById(buttons[event.code])?.click();
  } else if (event.key === "Enter" && event.target.matches("body, [role=tab], [type=radio]")) {
    document.getElementById("accept")?.click();
  } else {
    return;
  }
  event.preventDefault();
});
