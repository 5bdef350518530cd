// On-screen keys: the Latin letters that phones lack, and all of N'Ko.

/** Makes the keyboard in `element` type into `field`, at its cursor. */
export function connectKeyboard(element, field) {
  const root = element.querySelector(".keyboard");
  const keys = root.querySelector(".keys");

  function toggle(button) {
    keys.hidden = !keys.hidden;
    button.setAttribute("aria-expanded", !keys.hidden);
    field.inputMode = keys.hidden ? "text" : "none"; // The phone's own keyboard would cover this one.
    field.blur();
    field.focus({ preventScroll: true });
    if (!keys.hidden) keys.querySelector(".space").scrollIntoView({ block: "nearest" });
  }

  function type(key) {
    const { selectionStart: start, selectionEnd: end } = field;
    const erased = key || start < end ? "" : (Array.from(field.value.slice(0, start)).pop() ?? "");
    field.setRangeText(key, start - erased.length, end, "end");
    if (field.selectionEnd === field.value.length) field.scrollTop = field.scrollHeight;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  root.onmousedown = (event) => event.preventDefault(); // The field keeps its focus and its cursor.
  root.onclick = ({ target }) => {
    const button = target.closest("button");
    if (button?.matches(".toggle")) toggle(button);
    else if (button) type(button.dataset.key);
  };
}
