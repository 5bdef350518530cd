// What is too wide for the screen, too small for a thumb, or under a contrast of 4.5 to 1.
const canvas = Object.assign(document.createElement("canvas"), { width: 1, height: 1 }).getContext("2d", { willReadFrequently: true });
function luminance(layers) {
  for (const [colour, opacity] of [["white", 1], ...layers]) {
    Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
  }
  const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((each) => (each <= 10 ? each / 3294.6 : ((each / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
}
const faults = document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : [];
for (const element of (document.querySelector("dialog[open]") ?? document.body).querySelectorAll("*")) {
  if (!element.checkVisibility({ visibilityProperty: true }) || element.closest("[aria-hidden=true], :disabled, option")) continue;
  const { width, height } = (element.matches("[type=checkbox]") ? element.parentElement : element).getBoundingClientRect();
  const target = element.matches("a, button, input, select, textarea, summary, audio, [role=button]");
  if (target && Math.min(width, height) < 43.9) faults.push(`${width} by ${height}: ${element.outerHTML.slice(0, 90)}`);
  if (![...element.childNodes].some((node) => node.nodeType == Node.TEXT_NODE && node.data.trim())) continue;
  let [behind, opacity] = [[], 1];
  for (let above = element; above; above = above.parentElement) {
    behind.unshift([getComputedStyle(above).backgroundColor, 1]);
    opacity *= getComputedStyle(above).opacity;
  }
  const ratio = luminance([...behind, [getComputedStyle(element).color, opacity]]) / luminance(behind);
  if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`contrast ${ratio}: ${element.outerHTML.slice(0, 90)}`);
}
return faults;
