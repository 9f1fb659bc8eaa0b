"use strict";
const form = document.getElementById("filter");
const findings = [...document.querySelectorAll(".finding")];

// What a reader sees on opening the finding, with its rule's heading and the whole paths of its files.
function searchText(finding) {
  const parts = [finding.closest(".rule").querySelector("h2").textContent];
  const walker = document.createTreeWalker(finding, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const isUnseen = walker.currentNode.parentElement.closest("title, .link, .frame:not([open]) .source");
    if (!isUnseen) parts.push(walker.currentNode.data);
  }
  for (const path of finding.querySelectorAll(".path")) parts.push(path.title);
  return parts.join(" ").toLowerCase();
}

const searchTexts = new Map();

function matches(finding, words) {
  if (words.length > 0 && !searchTexts.has(finding)) searchTexts.set(finding, searchText(finding));
  return words.every((word) => searchTexts.get(finding).includes(word));
}

function applyFilter() {
  const words = form.elements.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const rule = form.elements.rule.value;
  for (const finding of findings) {
    finding.hidden =
      !form.elements[finding.dataset.severity].checked ||
      (rule !== "" && rule !== finding.closest(".rule").dataset.rule) ||
      !matches(finding, words);
  }
  for (const section of document.querySelectorAll(".rule, .same-calls")) {
    section.hidden = !section.querySelector(".finding:not([hidden])");
  }
  const shown = findings.filter((finding) => !finding.hidden);
  form.querySelector("output").value = `${shown.length} of ${findings.length} shown`;
  return shown;
}

// The filter is kept in the history entry, so Back and Reload find it as it was.
const controls = () => [...form.querySelectorAll("input, select")];
const property = (control) => (control.type === "checkbox" ? "checked" : "value");

function saveFilter() {
  history.replaceState(Object.fromEntries(controls().map((each) => [each.name, each[property(each)]])), "");
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches(".finding")) target.open = true;
  return target;
}

function followLink() {
  const target = openTarget();
  if (target?.closest("[hidden]")) form.reset();
  applyFilter();
  target?.scrollIntoView();
  saveFilter();
}

function showHistoryEntry() {
  if (!history.state) return followLink();
  for (const control of controls()) control[property(control)] = history.state[control.name];
  applyFilter();
  openTarget();
}

function changeFilter() {
  const [first] = applyFilter();
  if (first) first.open = true;
  measureBar();
  (first?.closest(".rule") ?? form.parentElement).scrollIntoView();
  saveFilter();
}

function measureBar() {
  document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`);
}

// A browser does not scroll to an element that is in the window already, even if the bar covers it.
function uncoverFocus({ target }) {
  if (!target.closest("main section") || !target.matches(":focus-visible")) return;
  const covered = form.getBoundingClientRect().bottom + 8 - target.getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, -covered);
}

if (form) {
  form.addEventListener("input", changeFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", showHistoryEntry);
  addEventListener("resize", measureBar);
  document.addEventListener("focusin", uncoverFocus);
  document.addEventListener("toggle", ({ target }) => searchTexts.delete(target.closest(".finding")), true);
  // A link to where the page already is makes no new history entry.
  document.addEventListener("click", ({ target }) => {
    if (location.hash !== "" && target.closest("a")?.hash === location.hash) followLink();
  });
  applyFilter();
  measureBar();
  showHistoryEntry();
}
