// Gradio takes the page's language and direction from the browser, and this page has its own.
const { lang, dir } = element.querySelector("header");
Object.assign(document.documentElement, { lang, dir });
