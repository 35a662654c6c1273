"use strict";

// Laying out thousands of rows would slow every keystroke, so they are shown this many at a time.
const PAGE = 200;

const byId = (id) => document.getElementById(id);

function enableFilters() {
  const selects = ["verdict", "cause", "file"].map(byId);
  const items = [...document.querySelectorAll(".item")].map((element) => {
    const parts = [...element.querySelectorAll("summary, .remark, .values th")];
    const text = parts.map((part) => part.textContent).join(" ").toLowerCase();
    return { element, text, ...element.dataset };
  });
  const more = Object.assign(document.createElement("button"), { id: "more" });
  document.querySelector("main").after(more);
  let limit;

  function show(newLimit) {
    limit = newLimit;
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const wanted = selects.filter(({ value }) => value).map(({ id, value }) => [id, value]);
    let matches = 0;
    for (const item of items) {
      const isMatch =
        wanted.every(([field, value]) => item[field] === value) &&
        words.every((word) => item.text.includes(word));
      const isHidden = !isMatch || ++matches > limit;
      if (item.element.hidden !== isHidden) item.element.hidden = isHidden;
    }
    byId("count").value = `${matches} of ${items.length}`;
    more.hidden = matches <= limit;
    more.textContent = `Show more (${matches - limit} left)`;
  }

  document.querySelector("nav").addEventListener("input", () => show(PAGE));
  document.querySelector("nav").addEventListener("change", ({ target }) => {
    if (selects.includes(target)) show(PAGE);
  });
  more.addEventListener("click", () => show(2 * limit));
  show(PAGE);
}

if (byId("search")) enableFilters();
