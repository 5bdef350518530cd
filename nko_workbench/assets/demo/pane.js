// Gradio would redraw every row when one is added, which folds open traces and stops their audio.
const pieces = element.firstElementChild;
let drawn = [];

function draw() {
  const wanted = Array.from(props.value ?? []);
  while (pieces.children.length > wanted.length) pieces.lastElementChild.remove();
  wanted.forEach((html, place) => {
    if (html !== drawn[place]) (pieces.children[place] ?? pieces.appendChild(document.createElement("div"))).innerHTML = html;
  });
  drawn = wanted;
  for (const button of pieces.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}

watch("value", draw);
draw();

pieces.addEventListener("click", async ({ target }) => {
  const { copy, copied, row } = target.dataset;
  if (row) trigger("select", { row });
  if (copy) {
    await navigator.clipboard.writeText(copy);
    target.textContent = copied;
  }
});
pieces.addEventListener(
  "play",
  ({ target }) => document.querySelectorAll("audio").forEach((other) => other !== target && other.pause()),
  true,
);
