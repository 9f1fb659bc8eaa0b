"use strict";
const form = document.getElementById("filter");

function applyFilter() {
  const words = form.elements.text.value.toLowerCase().split(/\s+/);
  const wantedRule = form.elements.rule.value;
  let shown = 0;
  for (const section of document.querySelectorAll("section.rule")) {
    const rule = section.dataset.rule;
    const before = shown;
    for (const finding of section.querySelectorAll(".finding")) {
      const text = `${rule} ${finding.textContent}`.toLowerCase();
      finding.hidden =
        !form.elements[finding.dataset.severity].checked ||
        (wantedRule !== "" && wantedRule !== rule) ||
        !words.every((word) => text.includes(word));
      if (!finding.hidden) shown++;
    }
    section.hidden = shown === before;
  }
  form.querySelector("output").value = `${shown} of ${document.querySelectorAll(".finding").length} shown`;
}

if (form) {
  form.addEventListener("input", applyFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  applyFilter();
}
