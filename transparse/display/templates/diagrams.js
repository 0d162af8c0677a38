// Shows the details of the word or arc under the pointer or in focus, and highlights its arcs.
(() => {
  "use strict";
  // Tab stops at one word of each figure, and the arrow keys reach the others.
  for (const figure of document.querySelectorAll(".transparse .figure:not(:has([tabindex]))")) {
    figure.querySelector(".word")?.setAttribute("tabindex", 0);
  }
  if (window.transparseTooltip) return; // a notebook runs this script once per output
  const tooltip = (window.transparseTooltip = document.createElement("div"));
  Object.assign(tooltip, { className: "transparse-tooltip", role: "tooltip" });
  let activeElement;

  const findTarget = (node) => node?.closest?.(".transparse :is([data-word], [data-arc])");
  const parseIds = (text) => text?.split(" ").map(Number) ?? [];

  // Without a script, the browser shows the <title>. It is removed so that both don't appear.
  function takeDescription(element) {
    const title = element.querySelector("title");
    if (title) element.setAttribute("aria-label", title.textContent);
    title?.remove();
    return element.getAttribute("aria-label");
  }

  function activateElement(element) {
    if (element === activeElement) return;
    const previousCard = activeElement?.closest(".card");
    previousCard?.classList.remove("has-highlight");
    for (const other of previousCard?.querySelectorAll(".highlighted") ?? []) {
      other.classList.remove("highlighted", "active");
    }
    tooltip.remove();
    if (!(activeElement = element)) return;
    highlightArcs(element);
    // textContent never parses corpus text as HTML.
    if ((tooltip.textContent = takeDescription(element))) document.body.append(tooltip);
    positionTooltip();
  }

  function highlightArcs(element) {
    const card = element.closest(".card");
    const { word, arc, span } = element.dataset;
    const arcs = [...card.querySelectorAll(word ? `[data-arc~="${word}"]` : `[data-arc="${arc}"]`)];
    const ids = new Set([Number(word), ...arcs.flatMap((other) => parseIds(other.dataset.arc))]);
    const [first, last] = parseIds(span);
    const words = [...card.querySelectorAll("[data-word]")].filter((other) => {
      const id = Number(other.dataset.word);
      return ids.has(id) || (first <= id && id <= last);
    });
    for (const other of [...arcs, ...words]) other.classList.add("highlighted");
    element.classList.add("active");
    card.classList.add("has-highlight");
  }

  function positionTooltip() {
    if (!tooltip.isConnected) return;
    const { left, right, top } = activeElement.getBoundingClientRect();
    // Below a word's block, the tooltip covers none of the arcs under the word.
    const { bottom } = (activeElement.closest("svg:has(> .word.active)") ?? activeElement).getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const maxLeft = document.documentElement.clientWidth - width - 8;
    tooltip.style.left = `${Math.max(8, Math.min(maxLeft, (left + right - width) / 2))}px`;
    tooltip.style.top = `${bottom + height <= innerHeight ? bottom : top - height - 6}px`;
  }

  function moveFocus(event) {
    if (event.key === "Escape") return activateElement(null);
    const word = findTarget(event.target);
    if (!word || event.altKey || event.ctrlKey || event.metaKey) return;
    const figure = word.closest(".figure");
    const words = [...figure.querySelectorAll(".word")];
    const index = words.indexOf(word);
    const step = figure.dir === "rtl" ? -1 : 1;
    const indices = { ArrowLeft: index - step, ArrowRight: index + step, Home: 0, End: words.length - 1 };
    const nextWord = words[indices[event.key]];
    if (!nextWord) return;
    event.preventDefault();
    if (nextWord === word) return;
    nextWord.setAttribute("tabindex", 0);
    nextWord.focus();
    word.removeAttribute("tabindex");
  }

  // Unlike pointerover, pointermove does not fire when the focus scrolls a word under the pointer.
  document.addEventListener("pointermove", (event) => {
    activateElement(findTarget(event.target) ?? findTarget(document.activeElement));
  });
  document.addEventListener("pointerdown", (event) => activateElement(findTarget(event.target)));
  document.addEventListener("focusin", (event) => activateElement(findTarget(event.target)));
  document.addEventListener("focusout", () => activateElement(null));
  document.addEventListener("keydown", moveFocus);
  document.addEventListener("scroll", positionTooltip, true);
})();
