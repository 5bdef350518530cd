const form = element.querySelector("form");

form.onsubmit = async (event) => {
  event.preventDefault();
  const { ok } = await fetch("/login", { method: "POST", body: form.querySelector("input").value });
  form.querySelector(".warning").hidden = ok;
  if (ok) trigger("submit");
};
