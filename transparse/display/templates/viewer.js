"use strict";
const getElement = (id) => document.getElementById(id);
const derivations = [...document.querySelectorAll("template")];
let sentenceIndex, words, steps, stepIndex;

// Strings are appended as text nodes, so corpus text is never parsed as HTML.
function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function showSentence(index) {
  if (!derivations[index]) return;
  const content = derivations[index].content;
  sentenceIndex = getElement("sentence").selectedIndex = index;
  ({ words, steps } = JSON.parse(content.querySelector("script").textContent));
  getElement("stage").replaceChildren(content.querySelector(".figure").cloneNode(true));
  getElement("state").dir = getElement("stage").firstChild.dir;
  getElement("step").max = steps.length;
  showStep(0);
}

// An index equal to steps.length shows the final analysis.
function showStep(index) {
  stepIndex = getElement("step").value = Math.max(0, Math.min(steps.length, index));
  const step = steps[stepIndex] ?? { sequences: [], action: "Finished", scores: [], features: [] };
  getElement("position").textContent = steps[stepIndex]
    ? `Step ${stepIndex + 1} of ${steps.length}`
    : "Result";
  getElement("back").disabled = stepIndex === 0;
  getElement("forward").disabled = !steps[stepIndex];
  getElement("action").textContent = step.action;
  getElement("sequences").replaceChildren(...step.sequences.map(createSequenceRow));
  showWeights(getElement("scores"), step.scores, step.action);
  showWeights(getElement("features"), step.features);
  getElement("runner-up").textContent = step.runnerUp ? `, relative to ${step.runnerUp}` : "";
  updateFigure(step.sequences);
}

function createSequenceRow([name, ids, length], sequenceIndex) {
  const createChip = (id) =>
    createElement(
      "span",
      "chip",
      createElement("bdi", "", words[id]),
      createElement("sub", "", id),
    );
  const chips = createElement("div", "chips", ...ids.map(createChip));
  if (length > ids.length) chips.append(createElement("bdi", "", `and ${length - ids.length} more`));
  if (!length) chips.append("empty");
  const row = createElement("div", "row", createElement("h3", "", name), chips);
  row.dataset.sequence = sequenceIndex;
  return row;
}

// Bars start at zero and share a scale; negative bars extend to the left.
function showWeights(panel, pairs, selectedAction) {
  const values = pairs.map(([, text]) => Number(text) || 0);
  const minimum = Math.min(0, ...values);
  const percentPerUnit = 100 / (Math.max(0, ...values) - minimum || 1);
  const rows = pairs.map(([name, text], index) => {
    const bar = createElement("div", values[index] < 0 ? "bar negative" : "bar");
    bar.style.width = `${Math.abs(values[index]) * percentPerUnit}%`;
    bar.style.marginLeft = `${(Math.min(0, values[index]) - minimum) * percentPerUnit}%`;
    const cells = [
      createElement("td", "", name),
      createElement("td", "", text),
      createElement("td", "plot", bar),
    ];
    return createElement("tr", name === selectedAction ? "selected" : "", ...cells);
  });
  panel.hidden = !pairs.length;
  panel.querySelector("table").replaceChildren(...rows);
}

function updateFigure(sequences) {
  const figure = getElement("stage").firstChild;
  for (const element of figure.querySelectorAll("[data-step]")) {
    element.classList.toggle("future", Number(element.dataset.step) > stepIndex);
    element.classList.toggle("new", Number(element.dataset.step) === stepIndex);
  }
  const wordElements = figure.querySelectorAll(".word");
  for (const word of figure.querySelectorAll("[data-sequence]")) delete word.dataset.sequence;
  let focusWord;
  sequences.forEach(([, [firstWordId]], sequenceIndex) => {
    if (firstWordId) (focusWord = wordElements[firstWordId - 1]).dataset.sequence = sequenceIndex;
  });
  if (focusWord) scrollToWord(figure, focusWord);
}

// Unlike scrollIntoView, this scrolls only the figure, not the page.
function scrollToWord(figure, word) {
  const figureBounds = figure.getBoundingClientRect();
  const blockBounds = word.closest("svg").getBoundingClientRect();
  if (blockBounds.top < figureBounds.top || blockBounds.bottom > figureBounds.bottom) {
    figure.scrollTop += blockBounds.bottom - figureBounds.bottom;
  }
}

const keyHandlers = {
  ArrowLeft: () => showStep(stepIndex - 1),
  ArrowRight: () => showStep(stepIndex + 1),
  ArrowUp: () => showSentence(sentenceIndex - 1),
  ArrowDown: () => showSentence(sentenceIndex + 1),
  Home: () => showStep(0),
  End: () => showStep(steps.length),
};

if (derivations.length) {
  for (const derivation of derivations) {
    getElement("sentence").add(new Option(derivation.dataset.title));
  }
  getElement("sentence").onchange = () => showSentence(getElement("sentence").selectedIndex);
  getElement("step").oninput = () => showStep(getElement("step").valueAsNumber);
  getElement("back").onclick = keyHandlers.ArrowLeft;
  getElement("forward").onclick = keyHandlers.ArrowRight;
  document.onkeydown = (event) => {
    if (!keyHandlers[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault(); // otherwise a focused control would also handle the key
    keyHandlers[event.key]();
  };
  showSentence(0);
}
