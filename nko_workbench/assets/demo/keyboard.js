// Types into a Gradio text box, at its cursor.
const root = element.querySelector(".keyboard");
const keys = root.querySelector(".keys");
const box = () => document.querySelector(`#${root.dataset.target} :is(textarea, input)`);

root.onpointerdown = (event) => event.preventDefault(); // The box keeps its focus and its cursor.
root.onclick = ({ target }) => {
  const button = target.closest("button");
  const field = box();
  if (button?.matches(".toggle")) {
    keys.hidden = !keys.hidden;
    button.ariaExpanded = !keys.hidden;
    field.inputMode = keys.hidden ? "text" : "none"; // The phone's own keyboard would cover this one.
    field.blur();
    field.focus({ preventScroll: true });
  } else if (button) {
    const { key } = button.dataset;
    const { selectionStart: start, selectionEnd: end } = field;
    field.setRangeText(key, key || start < end ? start : Math.max(start - 1, 0), end, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
};
